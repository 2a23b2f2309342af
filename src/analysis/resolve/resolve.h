#pragma once

#include "analysis/resolve/limits.h"

namespace gpuready {

struct Resolution {
  // The choice. In a conflict, what was asked for, or failing that the nearest.
  std::optional<Edition> build;
  VersionRange range;  // what to ask the installer for
  Strings reasons;     // sentences: why nothing newer, and what else fits
  std::optional<Finding> conflict;
  std::optional<Edition> nearest;
  bool keeps_to_tested = false;  // its dependencies stay within the versions that were tested
  Strings companions;

  // "2.22" where the installer chooses the patch, and else "2.22.0".
  std::string release_name() const;
};

Resolution resolve(const Wishes& wishes);

}  // namespace gpuready
