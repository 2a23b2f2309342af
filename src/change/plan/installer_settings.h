// The user's settings decide where packages come from, whichever installer they were written for.
// They never decide where packages go.
#pragma once

#include "foundation/formats/installer_files.h"
#include "model/python/python.h"
#include "system/platform/process.h"

namespace gpuready {

// What an installer has to be told on top of its own settings. URLs are passed in variables, since
// they may hold passwords.
struct InstallerVariablesAndFlags {
  VariableChanges variables;
  bool no_index = false;      // uv has no variable for it
  bool names_index = false;   // pip's or uv's settings name an index
  PackageSources asked;       // every source that it will use; the index is empty for PyPI
  std::string exclude_newer;  // the user's own limit for uv

  // The day, or the user's limit if that is earlier. People set one to keep out fresh malware.
  std::string within_limit(const std::string& day) const;
};

// The package sources of the project being set up. They override the user's settings.
struct ProjectPackageSources {
  PackageSources sources;
  Path folder;                // its uv settings are already in `sources`
  bool is_only_read = false;  // so the uv settings of the current folder do not count
};

InstallerVariablesAndFlags tuning_for_pip(const Machine& machine, const Python& python,
                                          const ProjectPackageSources& project);
InstallerVariablesAndFlags tuning_for_uv(const Machine& machine, const Python& python,
                                         const ProjectPackageSources& project);

// With each ${NAME} filled in, as pip and uv do it in a requirements file.
std::string with_variables_filled(std::string_view address);

// The mirrors that stand for conda-forge in the user's settings, or else "conda-forge".
Strings conda_forge_channels(const Machine& machine, const Path& conda, const Path& prefix);

}  // namespace gpuready
