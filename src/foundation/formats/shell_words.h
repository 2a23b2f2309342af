// Splits a shell script into words and operators.
#pragma once

#include "foundation/base/text.h"

namespace gpuready {

struct ShellToken {
  enum class Kind { Word, Operator, Redirection, HereDocument };

  Kind kind = Kind::Word;
  std::string text;  // of a redirection, its file; of a here-document, its body
  int line = 0;
  bool is_quoted = false;   // in part, so it is no keyword
  std::string redirection;  // its sign, such as ">>"

  bool is(std::string_view sign) const { return kind == Kind::Operator && text == sign; }
};

// Expansions are marked as shell_script.h says.
std::vector<ShellToken> shell_tokens(std::string_view text);

}  // namespace gpuready
