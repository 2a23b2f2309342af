// The lists of options that frameworks read from a variable.
#pragma once

#include "foundation/base/text.h"

namespace gpuready {

struct WrittenOption {
  std::string text;  // the whole option
  std::string name;
  std::optional<std::string> value;
};

// As XLA reads `--a=1 --b="x y"`. A name keeps its dashes, and the first word without one ends the
// list.
std::vector<WrittenOption> parse_dashed_options(std::string_view text);
// As PyTorch's allocator reads `a:1,b:[2:3,4:5]`.
std::vector<WrittenOption> parse_colon_options(std::string_view text);

}  // namespace gpuready
