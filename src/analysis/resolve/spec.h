#pragma once

#include "foundation/base/result.h"
#include "model/framework/framework.h"

namespace gpuready {

// The one that the SPEC starts with, or null.
const Framework* framework_in_spec(std::string_view text, const Frameworks& frameworks);

// Takes the names of companions out of a SPEC.
Result<Strings> take_companions(std::string& text, const Framework& framework);

// The versions that a requirement for the framework allows, as people type it, with or without the
// package's name. Two numbers alone mean any patch of that release.
Result<VersionRange> parse_spec(std::string_view text, const Framework& framework);

}  // namespace gpuready
