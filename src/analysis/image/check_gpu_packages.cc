// Whether an image has NVIDIA's libraries for the GPU packages that do not bring their own.
#include "analysis/diagnose/gpu_packages/gpu_package.h"
#include "analysis/image/check_image.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"

namespace gpuready {
namespace {

struct GpuPackageInImage {
  std::string name;
  Version version;  // unknown where nothing was solved
};

bool has_user(const GpuPackageAsFramework& package, const ImagePackages& packages) {
  return std::ranges::any_of(package.list("imported_by"), [&](const std::string& user) {
    return packages.has_package(normalised_package_name(user));
  });
}

std::optional<GpuPackageInImage> copy_in_image(const GpuPackageAsFramework& package,
                                               const ImagePackages& packages) {
  for (const std::string& name : package.info().packages) {
    if (!packages.has_package(name) || has(package.list("cpu_packages"), name) ||
        has(package.list("other_gpu_packages"), name))
      continue;
    const auto version = packages.versions.find(name);
    return GpuPackageInImage{name,
                             version == packages.versions.end() ? Version() : version->second};
  }
  // One that people choose for the GPU, such as numba-cuda, does not come with its users.
  if (!package.flag("chosen_for_gpu") && !packages.is_complete && has_user(package, packages))
    return GpuPackageInImage{package.info().packages.front()};
  return std::nullopt;
}

Version cuda_of_copy(const GpuPackageAsFramework& package, const GpuPackageInImage& copy) {
  Version cuda;
  for (const CatalogRow& row : package.rows("releases")) {
    if (copy.version.known() && row.version("from") <= copy.version) cuda = row.version("cuda");
  }
  for (const Build& build : package.builds_by_cuda()) {
    const VersionRange& range = build.package.range;
    if (build.package.name == copy.name &&
        (copy.version.known() ? range.allows(copy.version) : range.text().empty()))
      cuda = build.cuda;
  }
  return cuda;
}

std::string wheel_of(const Catalog& catalog, const std::string& library, const Version& cuda) {
  return cuda_library(catalog, soname_of(library, "1"))->wheel_for(cuda);
}

// `major` is 0 for a library that follows CUDA's version.
bool image_has_library(const Catalog& catalog, const DockerStage& stage,
                       const ImagePackages& packages, const Builds& frameworks,
                       const std::string& library, int major, const Version& cuda) {
  const auto suits = [&](const Version& its_cuda, const Version& its_cudnn) {
    return its_cuda.major_number() == cuda.major_number() &&
           (major == 0 || its_cudnn.major_number() == major);
  };
  if (stage.base.has_libraries && suits(stage.base.cuda, stage.base.cudnn)) return true;
  if (std::ranges::any_of(frameworks,
                          [&](const Build& each) { return suits(each.cuda, each.cudnn); }))
    return true;
  const std::string wheel = wheel_of(catalog, library, cuda);
  const auto version = packages.versions.find(wheel);
  return packages.ranges.contains(wheel) && stage.variables.contains("LD_LIBRARY_PATH") &&
         (major == 0 ||
          (version != packages.versions.end() && version->second.major_number() == major));
}

// The tables do not list these packages' kernels, but all have some from Turing up to the newest
// GPUs of their CUDA.
bool is_sure_to_suit(const Catalog& catalog, const Version& cuda, const TargetMachine& target) {
  constexpr int kTuring = 75;
  const Version newest = target.newest_cuda(catalog);
  return (!newest.known() || newest.first(1) >= cuda.first(1)) &&
         (target.capability() == 0 ||
          (target.capability() >= kTuring &&
           architecture_of(catalog, target.capability()).first_cuda <= cuda));
}

}  // namespace

void check_gpu_packages(const DockerStage& stage, const ImagePackages& packages,
                        const TargetMachine& target, const Builds& frameworks,
                        const Frameworks& known, DockerfileCheckResult& verdict) {
  const Catalog& catalog = catalog_of(known);
  for (const Framework* each : known) {
    const GpuPackageAsFramework* package = as_gpu_package(*each);
    // Without such rows a package takes whichever CUDA it finds.
    const bool is_for_one_cuda =
        package != nullptr && !package->rows("opens").empty() &&
        !(package->rows("builds").empty() && package->rows("releases").empty());
    const auto copy = is_for_one_cuda ? copy_in_image(*package, packages) : std::nullopt;
    if (!copy) continue;
    const Version cuda = cuda_of_copy(*package, *copy);
    for (const std::string& other : package->list("cpu_packages")) {
      if (packages.has_package(other))
        verdict.doubts.push_back(
            format_text("{} and {} overwrite each other's files.", copy->name, other));
    }
    // Without a framework, the image is judged by the packages that compute on their own.
    if (packages.frameworks.empty()) {
      verdict.frameworks.push_back(each);
      verdict.is_for_gpu = true;
      if (!is_sure_to_suit(catalog, cuda, target))
        verdict.doubts.push_back(
            format_text("It is not known whether {} runs on that GPU and driver.", each->title()));
    }
    if (!cuda.known()) {
      verdict.doubts.push_back(
          format_text("It is not known which CUDA its {} is for.", each->title()));
      continue;
    }
    const std::vector<CatalogRow> opened = package->rows("opens", copy->version);
    const CatalogRow* lacking = first_where(opened, [&](const CatalogRow& row) {
      return !image_has_library(catalog, stage, packages, frameworks, row.text("library"),
                                row.number("major"), cuda);
    });
    if (lacking == nullptr) continue;
    const std::string title = title_of(catalog, soname_of(lacking->text("library"), "1"));
    const int major = lacking->number("major");
    const std::string wanted =
        format_text("{}{} for CUDA {}", title, major == 0 ? "" : format_text(" {}", major),
                    cuda.major_number());
    const bool may_find_it =
        stage.is_repaired || packages.has_other_source ||
        (major == 0 && packages.has_package(wheel_of(catalog, lacking->text("library"), cuda)));
    // A library may also come from apt, from conda or with an image's own framework.
    // Only a convolution needs cuDNN, and the packages that use these all have one.
    const bool is_sure = packages.is_complete && !packages.has_unlisted && !stage.may_have_cuda &&
                         !may_find_it && packages.doubts.empty() &&
                         (major == 0 || has_user(*package, packages));
    if (!is_sure)
      verdict.doubts.push_back(
          format_text("It is not known whether {} finds {} there.", each->title(), wanted));
    if (may_find_it) continue;
    verdict.findings.push_back(
        {.code = "library-missing",
         .severity = is_sure ? Severity::Error : Severity::Warning,
         .summary = format_text("{} needs {}, which neither the base image nor a framework brings.",
                                each->title(), wanted),
         .subjects = {copy->name, stage.base.name},
         .evidence = {format_text("The image gets {}.",
                                  trim(copy->name + " " + copy->version.text())),
                      format_text("{}: FROM {}", stage.base.place, stage.base.name)},
         .remedy = kRepairInImage,
         .framework = each->info().name});
  }
}

}  // namespace gpuready
