// The simple forms of grep and sed with which people change a list of requirements.
#pragma once

#include <memory>

#include "foundation/base/text.h"

namespace gpuready {

class LineFilter {
 public:
  // Takes cat, grep with -v, and sed's /PATTERN/d and s/PATTERN/TEXT/. Nullopt for anything else.
  static std::optional<LineFilter> parse(const Strings& command);

  const Strings& files() const { return files_; }
  bool is_in_place() const { return is_in_place_; }
  // A line that is dropped stays as an empty one, so that the others keep their numbers. Nullopt
  // where that would change the meaning, or the text is too large.
  std::optional<std::string> apply(std::string_view text) const;

 private:
  struct Rule;

  bool read_options(const Strings& command, Strings& scripts, std::string& flags);
  bool add_rule(std::string_view pattern, std::string_view flags,
                std::optional<std::string> replacement = std::nullopt);
  bool add_sed_script(std::string_view script, const std::string& flags);

  Strings files_;
  bool is_in_place_ = false;
  bool ends_last_line_ = false;
  std::vector<std::shared_ptr<const Rule>> rules_;
};

}  // namespace gpuready
