// `build --toolchain`: a conda environment that holds what the build lacks.
#pragma once

#include "cli/console.h"
#include "setup/destination.h"

namespace gpuready {

struct ToolchainPlan {
  Destination destination;
  Strings packages;
  Command command;

  Step shown(const Machine& machine) const;
};

Result<ToolchainPlan> plan_toolchain(const Options& options, Console& console,
                                     const Machine& machine, const Path& folder,
                                     const Strings& packages);

Result<> make_toolchain(const Options& options, Console& console, const ToolchainPlan& plan);

}  // namespace gpuready
