// What the files of this folder share.
#pragma once

#include "analysis/diagnose/doctor_run.h"
#include "analysis/diagnose/gpu_packages/extensions.h"
#include "frameworks/pytorch/pytorch.h"
#include "model/catalog/catalog.h"

namespace gpuready::pytorch {

std::optional<FrameworkInstallation> read_installation(const Catalog& catalog,
                                                       const Machine& machine, const Python& python,
                                                       const ModuleLocation& copy);
// The value of `name = '...'` in a version.py. Empty for None.
std::string value_in_version_file(std::string_view source, std::string_view name);
// Makes `installation` follow what torch/__init__.py does ahead of its compiled modules.
void follow_import(const Machine& machine, const Python& python,
                   FrameworkInstallation& installation);

// A compiled file of a package that does not load beside the installed torch.
std::optional<AbiIncompatibleExtensionFile> find_incompatible_file(const DoctorCheckRunner& doctor,
                                                                   const CompiledPackage& compiled);

// torchvision and torchaudio.
Findings check_companions(DoctorCheckRunner& doctor);
// Every other package that is compiled against torch.
Findings check_extensions(const DoctorCheckRunner& doctor);
// NumPy, SymPy and the like, without which the import still works.
Findings check_dependencies(DoctorCheckRunner& doctor);
// The options in PYTORCH_CUDA_ALLOC_CONF.
Findings check_allocator(DoctorCheckRunner& doctor);
// What torch.linalg, torch.compile, the build of an extension and a data loader need from the
// system.
Findings check_surroundings(DoctorCheckRunner& doctor);

// The releases on the usual index, oldest first.
Builds read_releases(const Catalog& catalog);
Builds read_builds(const Catalog& catalog, const Version& version, WheelPlatform platform);
std::optional<Build> unlisted_build(const Catalog& catalog, const Version& version);
Version read_companion_version(const Catalog& catalog, const std::string& package,
                               const Version& version);
Version newest_numpy_for(const Catalog& catalog, const Version& version, bool for_windows);
// The newest typing_extensions that is known to break its import. It may be unknown.
Version too_old_typing_extensions(const Catalog& catalog, const Version& version);
std::string read_date_of_tables(const Catalog& catalog);

}  // namespace gpuready::pytorch

// The files in scripts/ here.
namespace gpuready::embedded {

std::string_view pytorch_list_gpus_py();
std::string_view pytorch_verify_py();

}  // namespace gpuready::embedded
