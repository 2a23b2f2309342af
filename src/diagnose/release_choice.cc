#include "diagnose/release_choice.h"

#include "knowledge/cuda.h"
#include "knowledge/tensorflow_wheels.h"

namespace gpuready {

GpuFit gpu_fit(const TensorFlowRelease& release, int capability) {
  if (capability == 0) return GpuFit::Fits;
  const Architecture architecture = architecture_of(capability);
  if (capability < release.lowest_capability ||
      (architecture.dropped_by_cuda.known() && release.cuda >= architecture.dropped_by_cuda))
    return GpuFit::TooOld;
  if (release.cuda.major_number() >= architecture.first_cuda.major_number()) return GpuFit::Fits;
  return release.cuda < Version{11} ? GpuFit::TooNew : GpuFit::FromLaterCuda;
}

bool driver_runs(const TensorFlowRelease& release, const Version& cuda) {
  return cuda >= release.cuda ||
         (cuda >= Version{11} && cuda.major_number() == release.cuda.major_number());
}

const TensorFlowRelease* newest_release(const ReleaseLimits& limits) {
  const TensorFlowRelease* newest = nullptr;
  for (const TensorFlowRelease& release : tensorflow_releases()) {
    if ((!limits.capability || gpu_fit(release, *limits.capability) == GpuFit::Fits) &&
        (!limits.driver_cuda.known() || driver_runs(release, limits.driver_cuda)) &&
        (!limits.on_windows || release.version <= last_release_for_windows()) &&
        (!limits.python.known() || release.supports(limits.python))) {
      newest = &release;
    }
  }
  return newest;
}

}  // namespace gpuready
