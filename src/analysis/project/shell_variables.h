// The variables of a shell, each with all the values that it may have at some point of a script.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "foundation/formats/shell_script.h"

namespace gpuready {

struct ShellValue {
  std::optional<std::string> text;  // nullopt if it is unset; it may hold expansions
  bool is_exported = false;
  std::string place;  // empty if the script has not set it

  bool is_known() const { return !text || !is_computed(*text); }
};

using ShellValues = std::vector<ShellValue>;

class ShellVariables {
 public:
  using Environment = std::function<std::optional<std::string>(const std::string&)>;

  explicit ShellVariables(Environment inherited) : inherited_(std::move(inherited)) {}

  // Never empty.
  ShellValues values_of(const std::string& name) const;
  // The same, as a child process gets them.
  ShellValues exported_values_of(const std::string& name) const;
  // Nullopt unless it has one value, which may be partly unknown.
  std::optional<std::string> value_of(const std::string& name) const;
  // Those that the script has changed.
  Strings names() const;

  // Unless `is_sure`, the earlier values stay possible.
  void change(const std::string& name, bool is_sure, const std::function<void(ShellValue&)>& how);
  void export_value(const std::string& name, const std::string& text, const std::string& place);
  // For a new shell.
  void forget_unexported();

  // What is not known keeps its marks. With `as_if_no_input`, arguments and unset variables are
  // empty. Otherwise they are unknown, since the user may give them.
  std::string expanded(std::string_view word, bool as_if_no_input = false) const;
  // Also splits what is not quoted.
  Strings expanded(const Strings& written) const;

 private:
  using Changes = std::map<std::string, ShellValues>;

  Changes all_changes() const;
  std::optional<std::string> expansion(std::string_view inside, bool as_if_no_input) const;
  std::string expand(std::string_view word, bool as_if_no_input, bool marks_gaps) const;

  Environment inherited_;
  // Each command gets its own copy, so the copies share all but the latest changes.
  std::shared_ptr<const Changes> earlier_ = std::make_shared<Changes>();
  Changes latest_;
};

}  // namespace gpuready
