#include "frameworks/tensorflow/build/wheel_check.h"

#include "analysis/diagnose/gpu/gpu_fit.h"
#include "analysis/resolve/resolve.h"
#include "foundation/base/lists.h"
#include "frameworks/tensorflow/build_facts.h"
#include "frameworks/tensorflow/tensorflow.h"
#include "model/catalog/cuda.h"

namespace gpuready {

std::optional<Path> wheel_among(const Machine& machine, const Path& folder, const Version& release,
                                const Version& python) {
  std::optional<Path> found;
  for (const std::string& file : machine.list(folder)) {
    const auto name = WheelName::parse(file);
    if (name && name->version.first(3) == release.first(3) && (!found || name->python == python))
      found = folder / file;
  }
  return found;
}

Findings check_wheel(const Machine& machine, const Path& wheel, const Path& unpacked,
                     const TensorFlowBuildRequest& request,
                     const TensorFlowBuildToolchainCheckResult& survey) {
  Findings findings;
  const auto fault = [&](Severity severity, std::string summary, Strings subjects) {
    findings.push_back({.code = "build-wheel-wrong",
                        .severity = severity,
                        .summary = std::move(summary),
                        .subjects = std::move(subjects),
                        .remedy = "Look for a setting that overrides configure's: in ~/.bazelrc, "
                                  "in the source's .bazelrc.user, or among your own arguments."});
  };
  const Version python = WheelName::parse(wheel.name()).value_or(WheelName()).python;
  if (python.known() && python != survey.python) {
    fault(Severity::Error,
          format_text("The wheel is for Python {}, not {}.", python.text(), survey.python.text()),
          {python.text()});
  }
  const tensorflow::TensorFlowBuildInfo build = tensorflow::read_build(machine, unpacked);
  if (build.has_cuda == false) {
    fault(Severity::Error, "The wheel has no CUDA support.", {wheel.name()});
    return findings;
  }
  if (!build.has_cuda || build.declared_kernels.empty()) {
    fault(Severity::Warning, "The wheel does not say which GPUs it was built for.", {wheel.name()});
    return findings;
  }
  Strings missing;
  for (const CapabilityToCompileFor& each : request.capabilities) {
    if (std::ranges::count(build.declared_kernels, each.number, &GpuCodeTarget::capability) == 0)
      missing.push_back(capability_version(each.number).text());
  }
  if (!missing.empty()) {
    fault(Severity::Error,
          format_text("The wheel has no code for compute capability {}.", join_with_and(missing)),
          missing);
  }
  return findings;
}

std::optional<Finding> official_wheel_serves(const Catalog& catalog,
                                             const TensorFlowBuildRequest& request,
                                             TargetMachine here) {
  const BuildFromSourceSettings& asked = request.settings;
  const Version& version = request.tree.version;
  const auto is_this = [&](const Build& each) { return each.version == version; };
  const Builds& published = tensorflow::framework(catalog).published_builds(here.platform());
  // `v1` is how every 1.x is built.
  const bool is_plain =
      !asked.native && !asked.tensorrt &&
      (asked.configs.empty() || (asked.configs == Strings{"v1"} && version.major_number() == 1));
  if (!is_plain || request.capabilities.empty() || std::ranges::none_of(published, is_this))
    return std::nullopt;
  if (!asked.capabilities.empty()) {
    here = {.os = here.os};
    for (const CapabilityToCompileFor& each : request.capabilities)
      here.gpus.push_back({.capability = each.number});
  }
  const ReleaseResolution resolution =
      resolve({&tensorflow::framework(catalog),
               VersionRange::parse("==" + version.text()).value_or(VersionRange()), here});
  // For a newer generation the driver would first compile for many minutes.
  const auto runs_at_once = [&](const Gpu& gpu) {
    return gpu_fit(catalog, gpu_build_of(tensorflow::framework(catalog).release_of(version)),
                   gpu.capability, {})
               .kind == GpuCompatibility::Kind::Ready;
  };
  if (resolution.conflict || !std::ranges::all_of(here.gpus, runs_at_once)) return std::nullopt;
  return Finding{
      .code = "build-not-needed",
      .severity = Severity::Note,
      .summary = format_text("Unless you change the source, you need no build: the official "
                             "{} runs on {}, whatever CUDA is installed.",
                             request.tree.name(),
                             asked.capabilities.empty() ? "this machine" : "those GPUs"),
      .subjects = {version.text()},
      .remedy = format_text("This takes minutes, where a build takes hours:\n"
                            "  gpuready setup {} --env tf-gpu",
                            version.text())};
}

}  // namespace gpuready
