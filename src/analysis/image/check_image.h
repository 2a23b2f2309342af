// doctor's checks of an image that is not built yet.
#pragma once

#include "analysis/image/replay.h"
#include "analysis/resolve/target.h"
#include "model/catalog/catalog.h"

namespace gpuready {

inline constexpr const char* kRepairInImage =
    "Copy gpuready into the image, and after the installs add:\n  RUN gpuready fix --yes --target "
    "driver=580";

struct DockerfileCheckResult {
  Findings findings;
  Frameworks frameworks;  // installed in the image
  Strings doubts;         // sentences: why it is not known to work
  bool is_for_gpu = false;
};

DockerfileCheckResult check_image(DockerStage stage, const TargetMachine& target,
                                  const Frameworks& known, const ImageSolver& solver);

// The part of check_image that is about the frameworks.
void check_builds(const DockerStage& stage, const ImagePackages& packages,
                  const TargetMachine& target, const Frameworks& known,
                  DockerfileCheckResult& verdict);
// `frameworks` are the builds in the image that bring NVIDIA's libraries with them.
void check_gpu_packages(const DockerStage& stage, const ImagePackages& packages,
                        const TargetMachine& target, const Builds& frameworks,
                        const Frameworks& known, DockerfileCheckResult& verdict);
bool hides_gpus(const std::string& variable, const std::string& value);
// Whether the image's forward-compatibility driver may replace a newer driver on the host.
bool may_have_compatibility_driver(const Catalog& catalog, const BaseImage& base,
                                   const TargetMachine& target);

}  // namespace gpuready
