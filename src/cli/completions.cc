#include <map>
#include <numeric>

#include "base/lists.h"
#include "cli/usage.h"

namespace gpuready {
namespace {

const OptionUsage* option_named(const CommandUsage& command, std::string_view name) {
  return first_where(command.options,
                     [&](const OptionUsage& each) { return has(each.names, name); });
}

const CommandUsage* command_named(const Usage& usage, std::string_view name) {
  return first_where(usage,
                     [&](const CommandUsage& each) { return !name.empty() && each.name == name; });
}

Strings names_of(const Usage& usage) {
  Strings names;
  for (const CommandUsage& each : usage) {
    if (!each.name.empty()) names.push_back(each.name);
  }
  return names;
}

Strings flags_of(const CommandUsage& command) {
  Strings flags;
  for (const OptionUsage& option : command.options) {
    if (option.names.back().starts_with("--")) flags.push_back(option.names.back());
  }
  return flags;
}

// Where a command line has got to.
struct Position {
  const CommandUsage* command;
  const OptionUsage* awaiting = nullptr;  // its value

  void pass(const Usage& usage, const std::string& word) {
    const OptionUsage* option = awaiting == nullptr ? option_named(*command, word) : nullptr;
    const bool may_be_command = awaiting == nullptr && command->name.empty();
    if (const CommandUsage* named = may_be_command ? command_named(usage, word) : nullptr)
      command = named;
    awaiting =
        option != nullptr && word.starts_with('-') && !option->value.empty() ? option : nullptr;
  }
};

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t changed = diagonal + (letter == other[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({changed, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

// Empty where nothing is near.
std::string nearest(const std::string& word, const Strings& known) {
  static const std::map<std::string, std::string> elsewhere = {
      {"check", "doctor"},  {"diagnose", "doctor"}, {"help", "--help"},
      {"install", "setup"}, {"ls", "list"},         {"repair", "fix"},
      {"revert", "undo"},   {"test", "verify"},     {"version", "--version"}};
  if (const auto found = elsewhere.find(word); found != elsewhere.end()) return found->second;
  std::string best;
  std::size_t least = 3;
  for (const std::string& name : known) {
    const bool is_start = trim(word, "-").size() >= 3 && name.starts_with(word);
    const std::size_t distance = is_start ? 1 : edit_distance(word.substr(0, 40), name);
    if (distance >= least || distance >= trim(word, "-").size()) continue;
    least = distance;
    best = name;
  }
  return best;
}

}  // namespace

Strings completions_for(const Usage& usage, const Strings& words) {
  Position position{&usage.front()};
  const std::string typed = words.empty() ? "" : words.back();
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    if (words[index] == "--") return {};
    position.pass(usage, words[index]);
  }
  Strings offers;
  if (position.awaiting != nullptr) {
    offers = position.awaiting->choices;
  } else if (typed.starts_with('-')) {
    offers = flags_of(*position.command);
  } else if (position.command->name.empty()) {
    offers = names_of(usage);
  } else if (const OptionUsage* operand = option_named(*position.command, "SHELL")) {
    offers = operand->choices;
  }
  std::erase_if(offers, [&](const std::string& each) { return !each.starts_with(typed); });
  return offers;
}

std::optional<std::pair<std::string, std::string>> find_typo(const Usage& usage,
                                                             const Strings& words) {
  Position position{&usage.front()};
  for (const std::string& word : words) {
    if (word == "--") break;
    const std::string name(before(word, "="));
    if (position.awaiting == nullptr && name.starts_with("--") &&
        option_named(*position.command, name) == nullptr)
      return std::pair(name, nearest(name, flags_of(*position.command)));
    if (position.awaiting == nullptr && position.command->name.empty() && !word.starts_with('-') &&
        command_named(usage, word) == nullptr)
      return std::pair(word, nearest(lower(word), names_of(usage)));
    position.pass(usage, word);
  }
  return std::nullopt;
}

}  // namespace gpuready
