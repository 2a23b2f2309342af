// One question to uv: which versions go together.
#pragma once

#include <atomic>

#include "analysis/resolve/solved_set.h"
#include "analysis/resolve/target.h"
#include "change/plan/installer.h"
#include "change/solve/scratch_folder.h"

namespace gpuready {

struct SolverQuestion {
  Strings requirements;  // an earlier one gets its newest version first
  Strings constraints;
  Strings overrides;
  Strings left_out;  // names that no index is asked for
  std::string as_of;
  std::map<std::string, std::string> package_as_of;
  std::vector<SolvedPackage> preferred;
  Strings options;  // more of uv's own
};

class UvSolver {
 public:
  // `interpreter` is any Python that may be run: uv needs one, whichever it solves for.
  static Result<std::unique_ptr<UvSolver>> open(const Machine& machine, const Path& uv,
                                                const Path& interpreter, WheelPlatform platform,
                                                const InstallerAndSourcePreferences& sources);

  // Only once the user has agreed to a plan that builds those packages.
  void allow_build_scripts() { runs_build_scripts_ = true; }

  // Gives up, with NoVersionFits, past `most_unknown` packages whose needs cannot be read. Any
  // thread may call it.
  Result<SolvedPackageSet> solve(SolverQuestion question, const Version& python,
                                 std::size_t most_unknown = 40) const;

 private:
  UvSolver() = default;
  Result<ProcessOutcome> run(const SolverQuestion& question, const Version& python,
                             const std::string& run_name) const;

  InstallerVariablesAndFlags tuning_;
  ProcessCommand command_;
  std::unique_ptr<ScratchFolder> scratch_;
  mutable std::atomic<int> runs_ = 0;
  bool runs_build_scripts_ = false;
};

}  // namespace gpuready
