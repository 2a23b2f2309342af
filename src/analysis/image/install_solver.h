// Asks the solver what each of an environment's installs brings, and notes those that fail.
#pragma once

#include "analysis/image/replay.h"

namespace gpuready {

struct SolvedImageInstall {
  std::optional<SolvedPackageSet> solved;
  bool is_whole = false;  // otherwise `solved` only shows that no framework changes
  bool is_sure_to_succeed = false;
};

class InstallSolver {
 public:
  // `result` holds what the earlier installs have left, and gets the failures.
  InstallSolver(const BaseImage& base, const Frameworks& known, const ImageSolver& solver,
                ImagePackages& result)
      : base_(base), known_(known), solver_(solver), result_(result) {}

  SolvedImageInstall solve(const ImageInstall& install);
  // A sentence, once an install has had no answer.
  const std::string& unsolved() const { return unsolved_; }
  // The releases that have a build with that label for this Python, as resolve knows them.
  std::vector<Version> releases_with(const Framework& framework, const VersionRange& range,
                                     const std::string& label, bool minds_python = true) const;

 private:
  const Catalog& catalog() const { return catalog_of(known_); }
  bool stops_at_index(const ImageInstall& install);
  void doubt_build_index(const ImageInstall& install);
  void note_unbuilt(const ImageInstall& install, const SolvedPackageSet& solved);
  ImageSolverQuestion question_for(const ImageInstall& install) const;
  std::optional<SolvedPackageSet> ask(const ImageInstall& install);
  bool keeps_frameworks(const ImageInstall& install) const;

  const BaseImage& base_;
  const Frameworks& known_;
  const ImageSolver& solver_;
  ImagePackages& result_;
  Strings from_elsewhere_;  // installed packages that no index was asked for
  std::string unsolved_;
};

}  // namespace gpuready
