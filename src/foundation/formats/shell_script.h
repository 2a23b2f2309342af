// A script as its simple commands, and the blocks that they stand in. Nothing is run or expanded.
#pragma once

#include "foundation/base/text.h"

namespace gpuready {

// In a word, what the shell would expand stands between these two marks: first `"` if it was
// quoted or else a space, and then what would stand in ${...}. "?" is for any other expansion.
inline constexpr char kExpansion = '\x01';
inline constexpr char kExpansionEnd = '\x02';
// The folder of the script, however it is computed.
inline constexpr std::string_view kFolderOfScript = "0%/*";
// A command substitution that names a Python file.
inline constexpr std::string_view kOutputOfPython = "?.py";

inline bool is_computed(std::string_view word) { return contains(word, {&kExpansion, 1}); }
std::string expansion_of(std::string_view name);
// With ${...} in place of the marks.
std::string as_written(std::string_view word);
// "A=b", and "A+=b".
bool is_assignment(std::string_view word);

struct ShellCommand {
  // The body of any kind but Simple is the commands that follow it, up to `end`.
  enum class Kind { Simple, Subshell, Loop, Function };

  Kind kind = Kind::Simple;
  // Without their quotes. A function has its name here, and a branch of a `case` starts with the
  // command "case SUBJECT PATTERN...".
  Strings words;
  Strings redirections;  // the files that it reads or writes
  std::string output;    // the one of them that its output goes to
  bool appends = false;
  std::string here_document;
  int line = 0;
  std::size_t end = 0;
  bool is_conditional = false;  // within its function
  // It follows && after something that may fail, or its changes to variables may be lost in a pipe.
  bool is_unsure = false;
  bool is_piped_into = false;
  bool may_fail = false;           // || follows it
  bool failure_is_caught = false;  // || follows it, or the commands that && joins it to
  bool is_followed = false;        // by a command that runs after its failure too, without `set -e`
  bool is_fallback = false;        // it follows ||
  // The commands that have to succeed, or to fail, for it to run.
  std::vector<std::pair<std::size_t, bool>> tests;
  bool has_other_conditions = false;
};

using ShellCommands = std::vector<ShellCommand>;

ShellCommands parse_shell_script(std::string_view text);
// Of cmd.exe or PowerShell. The setting of a variable becomes `export NAME=VALUE`.
ShellCommands parse_windows_script(std::string_view text);

}  // namespace gpuready
