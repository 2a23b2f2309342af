#include "analysis/resolve/constraints.h"

#include <algorithm>

#include "analysis/diagnose/gpu/gpu_fit.h"
#include "analysis/diagnose/remedies/release_choice.h"
#include "foundation/base/format.h"

namespace gpuready {
namespace {

using Kind = ReleaseFilterRule::Kind;
using ConstraintViolation = std::pair<std::string, std::string>;

ReleaseFilterRule versions_limit(const std::string& package, const VersionRange& versions) {
  return {Kind::Versions, package + versions.text(),
          [=](const Build& build) { return versions.allows(build.version); },
          [](const Build&) {
            return ConstraintViolation("release-unknown", "is not what you asked for");
          }};
}

ReleaseFilterRule python_limit(const Version& python, const std::string& place) {
  const std::string name = "Python " + python.first(2).text();
  return {Kind::Python, place.empty() ? name : format_text("the {} in {}", name, place),
          [=](const Build& build) {
            // A release that is newer than the tables may support a newer Python.
            return build.supports(python) || (!build.is_in_tables && python >= build.python_min &&
                                              build.python_min != build.python_max);
          },
          [](const Build& build) {
            return ConstraintViolation(
                "python-unsupported",
                build.python_min == build.python_max
                    ? "is for Python " + build.python_min.text()
                    : format_text("is for Python {} to {}", build.python_min.text(),
                                  build.python_max.text()));
          }};
}

ReleaseFilterRule pythons_limit(const VersionRange& allowed) {
  ReleaseFilterRule limit = python_limit({}, "");
  limit.name = "the project's Python " + allowed.text();
  limit.allows = [=](const Build& build) {
    return allowed.overlaps(
        VersionRange::from(">=", build.python_min)
            .narrowed_by(VersionRange::from("<", {3, build.python_max.minor_number() + 1})));
  };
  return limit;
}

ReleaseFilterRule cuda_limit(const Version& cuda) {
  return {Kind::Cuda, "CUDA " + cuda.text(),
          [=](const Build& build) { return toolkit_suits(cuda, build); },
          [](const Build& build) {
            return ConstraintViolation("library-wrong-major", "needs CUDA " + build.cuda.text());
          }};
}

ReleaseFilterRule windows_limit() {
  return {Kind::System, "native Windows", [](const Build& build) { return build.has_gpu_support; },
          [](const Build&) {
            return ConstraintViolation("windows-no-gpu-build", "has GPU support only inside WSL 2");
          }};
}

ReleaseFilterRule arm_limit(const Strings& companions) {
  return {Kind::System, "aarch64",
          [=](const Build& build) {
            return build.has_gpu_support && (companions.empty() || build.has_companions);
          },
          [=](const Build& build) {
            return ConstraintViolation(
                "cpu-only-build",
                build.has_gpu_support
                    ? format_text("has no {} for aarch64 that gpuready can install with it",
                                  join(companions, " or "))
                    : "has no wheel with GPU support for aarch64");
          }};
}

// A release may cap NVIDIA's compiler below the first one that knows the GPU.
std::optional<ConstraintViolation> objection_to_compiler(const Build& build, int capability) {
  const Version first = architecture_of(build.framework->catalog(), capability).first_cuda;
  if (build.xla.is_absent || first <= build.cuda) return std::nullopt;
  for (const DependencyVersionLimit& limit : build.framework->own_limits(build.version)) {
    const auto wanted = Requirement::parse(limit.requirement);
    if (wanted && contains(wanted->name, "nvcc") &&
        !wanted->range.overlaps(VersionRange::from(">=", first)))
      return ConstraintViolation(
          "gpu-too-new",
          format_text("needs {}, and this GPU needs {} or newer", limit.requirement, first.text()));
  }
  return std::nullopt;
}

// The tables cannot show which GPUs a later release has added, only which it has likely dropped.
std::optional<ConstraintViolation> objection_to_code(const Build& build,
                                                     const TargetMachine& target,
                                                     const Version& driver_cuda) {
  const CompiledGpuCodeProfile code = gpu_build_of(build);
  const GpuCompatibility fit =
      gpu_fit(build.framework->catalog(), code, target.capability(), driver_cuda);
  if (fit.works() || (!build.is_in_tables && fit.kind != GpuCompatibility::Kind::GpuTooOld))
    return std::nullopt;
  return ConstraintViolation(fit.code(),
                             describe_incompatibility(build.framework->catalog(), fit, code,
                                                      target.capability(), target.driver_system()));
}

ReleaseFilterRule limit_from(
    Kind kind, std::string name,
    const std::function<std::optional<ConstraintViolation>(const Build&)>& objection) {
  return {kind, std::move(name), [=](const Build& build) { return !objection(build); },
          [=](const Build& build) { return objection(build).value_or(ConstraintViolation()); }};
}

ReleaseFilterRule driver_limit(const Catalog& catalog, const TargetMachine& target) {
  const Version newest_cuda = target.newest_cuda(catalog);
  const auto objection = [=, &catalog](const Build& build) -> std::optional<ConstraintViolation> {
    const Version oldest = oldest_driver(catalog, build.cuda, target.driver_system());
    if (target.driver_cuda.known() ? !driver_runs(build.cuda, target.driver_cuda)
                                   : target.driver < oldest.first(target.driver.size())) {
      return ConstraintViolation(
          "driver-too-old",
          format_text("needs driver {} or newer, for CUDA {}", oldest.text(), build.cuda.text()));
    }
    const auto of_code = objection_to_code(build, target, newest_cuda);
    return of_code && of_code->first == "driver-too-old" ? of_code : std::nullopt;
  };
  return limit_from(Kind::Driver,
                    target.driver.known() ? "driver " + target.driver.text() : "this driver",
                    objection);
}

ReleaseFilterRule glibc_limit(const Version& glibc) {
  return {Kind::Glibc, "this system's glibc " + glibc.text(),
          [=](const Build& build) { return glibc >= build.glibc; },
          [](const Build& build) {
            return ConstraintViolation("glibc-too-old",
                                       format_text("needs glibc {}", build.glibc.text()));
          }};
}

ReleaseFilterRule gpu_limit(const TargetMachine& target, const Gpu& gpu) {
  const std::string number = "compute capability " + capability_version(gpu.capability).text();
  return limit_from(
      Kind::Gpu,
      gpu.name.empty() ? "a GPU of " + number : format_text("the {} ({})", gpu.name, number),
      [=](const Build& build) {
        auto of_code = objection_to_code(build, target, {});
        return of_code || gpu.capability == 0 ? of_code
                                              : objection_to_compiler(build, gpu.capability);
      });
}

}  // namespace

Version oldest_driver_for(const Build& build, const TargetMachine& target) {
  const DriverOperatingSystem system = target.driver_system();
  Version for_cuda = oldest_driver(build.framework->catalog(), build.cuda, system);
  if (target.capability() == 0) return for_cuda;
  const Version for_kernels =
      gpu_fit(build.framework->catalog(), gpu_build_of(build), target.capability(), {})
          .cuda_of_ptx(build.framework->catalog());
  const Version cuda = std::max(
      for_kernels, architecture_of(build.framework->catalog(), target.capability()).first_cuda);
  const Version for_gpu = bundled_driver(build.framework->catalog(), cuda, system);
  return for_gpu.first(1) > for_cuda.first(1) ? for_gpu : for_cuda;
}

bool toolkit_suits(const Version& toolkit, const Build& release) {
  if (toolkit.major_number() != release.cuda.major_number()) return false;
  const auto same_name = [&](const char* stem) {
    return suffix_in_toolkit(release.framework->catalog(), stem, toolkit) ==
           suffix_in_toolkit(release.framework->catalog(), stem, release.cuda);
  };
  // The table has no row for 9.1 or 9.2, whose names all differ from 9.0's.
  return toolkit.size() == 1 ||
         (toolkit < Version{11} ? toolkit.first(2) == release.cuda
                                : same_name("cudart") && same_name("cusolver"));
}

std::vector<ReleaseFilterRule> constraints_of(const ReleaseQuery& query) {
  const TargetMachine& target = query.target;
  std::vector<ReleaseFilterRule> limits;
  if (!query.versions.text().empty())
    limits.push_back(versions_limit(query.framework->module(), query.versions));
  if (query.python.known()) limits.push_back(python_limit(query.python, query.python_place));
  if (!query.python.known() && query.project && !query.project->manifest.python.text().empty())
    limits.push_back(pythons_limit(query.project->manifest.python));
  if (query.cuda.known()) limits.push_back(cuda_limit(query.cuda));
  if (target.os == TargetOs::Windows) limits.push_back(windows_limit());
  if (target.is_arm) limits.push_back(arm_limit(query.companions));
  if (target.driver.known() || target.driver_cuda.known())
    limits.push_back(driver_limit(query.framework->catalog(), target));
  if (target.glibc.known()) limits.push_back(glibc_limit(target.glibc));
  if (const Gpu* gpu = target.deciding_gpu()) limits.push_back(gpu_limit(target, *gpu));
  return limits;
}

}  // namespace gpuready
