// What is made from the list of commands and options: completions, suggestions and the man page.
#pragma once

#include "base/text.h"

namespace gpuready {

struct OptionUsage {
  Strings names;      // "-y", "--yes"; for an operand, its placeholder
  std::string value;  // "PATH"; empty for a flag
  Strings choices;
  std::string description;
};

struct CommandUsage {
  std::string name;
  std::string description;
  std::string example;
  std::vector<OptionUsage> options;
};

// The first is gpuready itself, and has no name.
using Usage = std::vector<CommandUsage>;

// `words` follow "gpuready", and the last is the one being typed. None means a file's name.
Strings completions_for(const Usage& usage, const Strings& words);

// For a command line with a command or an option that does not exist: that word, and the nearest.
std::optional<std::pair<std::string, std::string>> find_typo(const Usage& usage,
                                                             const Strings& words);

std::string man_page(const Usage& usage, const std::string& version);

namespace embedded {
std::string_view completions_bash();
std::string_view completions_fish();
std::string_view completions_powershell();
std::string_view completions_zsh();
}  // namespace embedded

}  // namespace gpuready
