// What uv's account of an install that it cannot solve says about the image's build.
#pragma once

#include "analysis/image/environments.h"
#include "model/findings/report.h"

namespace gpuready {

inline constexpr const char* kBuildStops = "The build will stop";

// One that uv did not find on the usual index, or one of NVIDIA's that conflicts with a framework's
// usual build. The install's other sources may cure either. Empty if it names none.
std::string package_from_other_source(std::string_view reasoning);

// Nullopt unless the image's own installer has to fail too. `knows_all_installed` says that nothing
// can have brought a package which the index lacks.
std::optional<Finding> certain_failure(const Catalog& catalog, const ImageInstall& install,
                                       const std::string& reasoning, const Version& python,
                                       bool knows_all_installed);

}  // namespace gpuready
