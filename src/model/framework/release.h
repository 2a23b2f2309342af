// What a framework's tables say of its published releases.
#pragma once

#include <map>
#include <vector>

#include "foundation/base/text.h"
#include "foundation/base/version.h"

namespace gpuready {

class Framework;

struct XlaHabits {
  bool falls_back_on_driver = false;  // where ptxas refuses the GPU
  // It writes the PTX of its build's CUDA, and aborts on a GPU that this PTX has no name for.
  bool ptx_is_of_build = false;
  int also_names = 0;      // one later capability, for which it makes an exception
  bool is_absent = false;  // the framework has no XLA
};

struct Release {
  Version version;  // major and minor
  Version python_min;
  Version python_max;
  Version cuda;
  Version cudnn;
  Strings kernel_sets;  // of the official wheels
  XlaHabits xla;
  std::string compiler;
  std::string bazel;
  Strings patches;

  bool supports(const Version& python) const {
    return python.first(2) >= python_min && python.first(2) <= python_max;
  }
};

// One exact version of a release, on one system.
struct Edition {
  const Framework* framework = nullptr;
  Version version;
  Release release;  // with this version's and this system's values
  Version glibc;    // unknown on Windows
  bool has_gpu_support = true;
  bool is_in_tables = true;  // if not, the rest is the nearest earlier release's
};

// A limit on a dependency that the release's own metadata lacks.
struct Pin {
  std::string requirement;
  std::string reason;
};

using TestedVersions = std::map<std::string, Version>;

}  // namespace gpuready
