// The user's settings decide where packages come from, whichever installer they were written for.
// They never decide where packages go.
#pragma once

#include "model/python/python.h"
#include "system/platform/process.h"

namespace gpuready {

// What an installer has to be told on top of its own settings. Addresses go by variables, since
// they may hold passwords.
struct InstallerTuning {
  VariableChanges variables;
  bool no_index = false;     // uv has no variable for it
  bool names_index = false;  // the settings of either installer do
};

InstallerTuning tuning_for_pip(const Machine& machine, const Python& python);
InstallerTuning tuning_for_uv(const Machine& machine, const Python& python);

// The mirrors that stand for conda-forge in the user's settings, or else "conda-forge".
Strings conda_forge_channels(const Machine& machine, const Path& conda, const Path& prefix);

}  // namespace gpuready
