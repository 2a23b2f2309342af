// Follows a shell script's variables, functions and blocks, and hands on each other command.
// docs/projects.md lists the forms that it knows. Any other that could matter is `unread`.
#pragma once

#include <memory>
#include <span>

#include "analysis/project/shell_variables.h"
#include "foundation/base/path.h"

namespace gpuready {

// A command that is no part of the shell.
struct StartedCommand {
  const ShellCommand& written;
  Strings words;             // expanded, and without wrappers such as `env` and `nohup`
  ShellVariables variables;  // with those that are set for it alone
  std::string place;
  bool is_conditional = false;
};

class ShellWalk {
 public:
  using PlaceOfLine = std::function<std::string(int)>;

  explicit ShellWalk(ShellVariables variables) : variables_(std::move(variables)) {}
  virtual ~ShellWalk() = default;

  // In this shell, as `source` does.
  void run(const ShellCommands& commands, const PlaceOfLine& place_of, bool is_conditional = false);
  // In a new shell that `command` starts.
  void run_apart(const StartedCommand& command, const ShellCommands& commands,
                 const PlaceOfLine& place_of, const Path& script = {},
                 bool exits_on_failure = false);
  ShellVariables& variables() { return variables_; }
  const ShellVariables& variables() const { return variables_; }

 protected:
  virtual void start(const StartedCommand& command) = 0;
  // For `source FILE`. The command's first word is the file.
  virtual void source(const StartedCommand& command) = 0;
  // `what` follows the place: "uses eval".
  virtual void unread(const std::string& place, const std::string& what) = 0;
  // In an image's build nobody gives any input, and a failure stops everything.
  virtual bool builds_image() const { return false; }
  // For `test -f`. Nullopt where that is not known.
  virtual std::optional<bool> has_file(const std::string& /*word*/) const { return std::nullopt; }

  void assign(const std::string& name, const std::string& text, bool exports,
              const std::string& place);
  // Whether `set -e` is sure to be in force.
  bool exits_on_failure() const;
  void set_exits_on_failure();

 private:
  struct Script {
    ShellCommands commands;
    PlaceOfLine place_of;
    std::vector<std::optional<bool>> outcomes;  // of those commands that are tests, where known
  };
  struct Function {
    std::shared_ptr<Script> script;
    std::size_t start = 0;
    bool is_sure = true;
  };
  struct Reach {
    bool is_conditional = false;
    bool is_unsure = false;
  };
  enum class Flow { Next, MayReturn, Return, Exit };

  std::optional<bool> outcome_of(const ShellCommand& command) const;
  Flow run_block(const std::shared_ptr<Script>& script, std::size_t first, std::size_t end,
                 Reach reach);
  Flow run_compound(const std::shared_ptr<Script>& script, std::size_t index, Reach reach);
  Flow run_simple(const ShellCommand& command, const std::string& place, Reach reach);
  Flow call(const Function& function, StartedCommand command, Reach reach);
  bool run_builtin(const StartedCommand& command, std::span<const std::string> written);
  void set_options(std::span<const std::string> words, const std::string& place);
  void declare(std::span<const std::string> written, const std::string& place);
  void change_folder(const Strings& words, const std::string& place);
  void assign_written(const std::string& word, bool exports, const std::string& place);
  void assign_defaults(const Strings& written, const std::string& place);
  void make_unknown(std::span<const std::string> written, const std::string& place);
  bool take_off_wrappers(StartedCommand& command);

  ShellVariables variables_;
  std::map<std::string, Function> functions_;
  Strings locals_;
  bool is_sure_ = true;  // what the current command does to the shell is sure to happen
  bool has_exited_ = false;
  int loops_ = 0;
  int depth_ = 0;
  int commands_run_ = 0;
};

}  // namespace gpuready
