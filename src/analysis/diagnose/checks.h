// What each check looks for. check_list.cc says when it runs.
#pragma once

#include "analysis/diagnose/libraries/library_copies.h"
#include "analysis/diagnose/libraries/load_simulation.h"
#include "model/findings/report.h"
#include "model/hook/hook.h"

namespace gpuready {

struct FrameworkInstallationCheckResult {
  std::optional<FrameworkInstallation> installation;
  Findings findings;
  bool absent = false;
  bool import_fails = false;
  // Set where the copy that imports hides another. It is reported as the cause if the imported copy
  // has problems.
  std::optional<Finding> hides_another;
  std::string unknown_because;
};

// Which copy imports, and whether it is a GPU build that this Python and processor can run.
FrameworkInstallationCheckResult check_framework(const DoctorCheckInputs& context);

// For an absent framework: what to install depends on the GPU and the driver.
Finding not_installed(const DoctorCheckInputs& context, const DriverProbeResult& answer);

// Other packages, and the user's own files, that stop the import.
Findings check_imports(const DoctorCheckInputs& context);
// Packages that were made for another release of the framework.
Findings check_add_ons(const DoctorCheckInputs& context);
// Dependencies that have broken the import before, in a series that was never tried.
std::optional<Finding> check_untried(const DoctorCheckInputs& context);

// Why the driver shows no GPU. Empty if it shows one, or if its library is only off the path.
Findings check_driver(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey,
                      const DriverProbeRequest& question, const DriverProbeResult& answer);

// The driver's GPUs that pass the framework's own filters.
std::vector<Gpu> listed_gpus(const DoctorCheckInputs& context, const DriverProbeResult& answer);
// Whether other programs, or its compute mode, keep it from this one.
std::optional<Finding> check_gpu_is_free(const DoctorCheckInputs& context, const Gpu& gpu);
// Whether the framework can run on the GPUs: the driver's age, the architecture, free memory.
Findings check_gpus(const DoctorCheckInputs& context, const DriverProbeResult& answer);

// NVIDIA's wheels for two CUDA versions, which put different files at the same paths.
Findings check_overlapping_wheels(const DoctorCheckInputs& context);
Findings check_libraries(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey,
                         const LibraryCopyFinder& copies, const std::vector<Gpu>& gpus);
// Later GPUs that cuDNN no longer supports. check_libraries reports this for the first GPU.
Findings check_later_gpus(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey,
                          const std::vector<Gpu>& gpus);
// Libraries that load, but are older than the framework asks for.
Findings check_library_versions(const DoctorCheckInputs& context,
                                const LibraryLoadSimulation& survey);

// ptxas and libdevice.
Findings check_compiler(const DoctorCheckInputs& context, const PreloadHookSettings& hook,
                        const DriverProbeResult& answer);
// Flags in a variable that the framework's XLA does not know.
Findings check_xla_flags(const DoctorCheckInputs& context);

// What gpuready itself left behind: a stale hook, an unfinished change.
Findings check_own_changes(const DoctorCheckInputs& context, const PreloadHookState& hook);

// The version of a library that has loaded, from its package or file name.
Version version_of_library(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey,
                           const LibraryInSimulatedProcess& library);

}  // namespace gpuready
