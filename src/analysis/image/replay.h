// What an image's installs leave behind, when each is solved in turn.
#pragma once

#include "analysis/image/stage.h"
#include "analysis/resolve/solved_set.h"

namespace gpuready {

// One install, for a solver that asks the index.
struct ImageSolverQuestion {
  Strings requirements;
  Strings constraints;
  Strings overrides;
  Strings left_out;  // they come from elsewhere
  std::vector<SolvedPackage> installed;
  Version python;
  Version glibc;
  bool is_lenient = false;  // it takes wheels of any date and any glibc, and pre-releases
};

// Its error has the cause NoVersionFits for a conflict. Where there is none, the tables have to do.
using ImageSolver = std::function<Result<SolvedPackageSet>(const ImageSolverQuestion&)>;

struct FrameworkInImage {
  const Framework* framework = nullptr;
  std::string package;
  Version version;  // without a label; unknown if even the tables have no answer
  std::string label;
  Strings extras;
  std::string origin;  // a sentence: "Dockerfile:3 installs torch==2.6.0."
  bool is_of_base = false;
  std::string doubt;  // a sentence: why it may be another build
  // Only the release is in doubt. It is for the CPU or for the GPU whichever it is.
  bool kind_is_sure = true;
  bool is_this_or_none = false;  // the doubt is only whether the install works at all
};

struct ImagePackages {
  Version python;
  std::vector<FrameworkInImage> frameworks;
  std::map<std::string, Version> versions;     // of those that are known exactly
  std::map<std::string, VersionRange> ranges;  // of all that a line names
  std::map<std::string, std::string> places;
  bool is_complete = true;        // `versions` has all that pip and uv have installed
  bool has_unlisted = false;      // conda, or the base image, has brought more
  bool has_other_source = false;  // its builds may differ from those of the usual index
  Strings unbuilt_users;          // sentences on packages that bring a framework, but have no wheel
  Findings stops;                 // installs that fail
  Strings may_stop;               // sentences on those that may fail
  Strings doubts;                 // sentences on what may bring a framework

  bool has_package(const std::string& name) const {
    return versions.contains(name) || ranges.contains(name);
  }
};

ImagePackages replay_installs(const BaseImage& base, const ImageEnvironment& environment,
                              bool is_of_base, const Frameworks& known, const ImageSolver& solver);

}  // namespace gpuready
