#include "analysis/diagnose/gpu/check_gpu_code.h"

#include <utility>

#include "analysis/diagnose/gpu/gpu_fit.h"
#include "analysis/diagnose/remedies/advice.h"
#include "analysis/diagnose/remedies/other_builds.h"
#include "analysis/diagnose/remedies/package_fixes.h"
#include "analysis/diagnose/remedies/release_choice.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/framework/framework.h"

namespace gpuready {
namespace {

using Kind = GpuCompatibility::Kind;

Strings subjects_for(const Gpu& gpu) {
  return {gpu.name, capability_version(gpu.capability).text()};
}

void advise_newer_driver(const DoctorCheckInputs& context, const DriverProbeResult& answer,
                         const Gpu& gpu, const Version& wanted, const Version& best,
                         Finding& finding) {
  const Version last = architecture_of(context.catalog(), gpu.capability).last_driver;
  const bool exists =
      !last.known() || (last.major_number() >= wanted.major_number() &&
                        is_driver_known_for(context.catalog(), context.installation->cuda));
  const std::string other =
      finding.severity == Severity::Error ? other_release(context, answer, gpu, finding) : "";
  finding.remedy =
      exists ? driver_advice(context, best, gpu.capability) : "No newer driver supports this GPU.";
  if (!other.empty())
    finding.remedy += (exists ? "\nOr keep the driver and use " : " Use ") + other;
  if (other.empty() && !exists)
    finding.remedy += format_text(" {} can only use the CPU here.", context.title());
  const std::string by_driver = finding.remedy.text();
  if (finding.severity == Severity::Error && offer_other_build(context, answer, gpu, finding))
    finding.remedy += "\nOr change the driver. " + by_driver;
}

Finding failure(const DoctorCheckInputs& context, const DriverProbeResult& answer, const Gpu& gpu,
                const CompiledGpuCodeProfile& build, const GpuCompatibility& fit) {
  Finding finding{
      .code = fit.code(),
      .subjects = subjects_for(gpu),
      .evidence = {format_text("{} {}.", context.installation->name(),
                               describe_incompatibility(context.catalog(), fit, build,
                                                        gpu.capability, context.driver_system()))}};
  if (fit.kind == Kind::DriverTooOld) {
    finding.summary =
        format_text("The driver is too old to compile this build's kernels for the {}.", gpu.name);
    finding.subjects.insert(finding.subjects.begin(),
                            answer.version.known() ? answer.version.text() : context.driver_name());
    finding.evidence.emplace_back("The first cast fails with CUDA_ERROR_UNSUPPORTED_PTX_VERSION.");
    const Version wanted = bundled_driver(context.catalog(), fit.cuda_of_ptx(context.catalog()),
                                          context.driver_system());
    advise_newer_driver(context, answer, gpu, wanted, wanted, finding);
    return finding;
  }
  finding.summary =
      fit.kind == Kind::GpuPassedOver
          ? format_text("This build of {} was not made for the {}.", context.title(), gpu.name)
          : format_text("The {} is too {} for this build of {}.", gpu.name,
                        fit.kind == Kind::GpuTooOld ? "old" : "new", context.title());
  const std::string other = other_release(context, answer, gpu, finding);
  if (offer_other_build(context, answer, gpu, finding)) {
    if (!other.empty()) finding.remedy += "\nOr use " + other;
    return finding;
  }
  finding.remedy =
      !context.framework.info().trains ? advice_for_other_build(context, gpu)
      : !other.empty()                 ? "Only another build can work. The nearest is " + other
      : fit.kind == Kind::GpuTooOld
          ? format_text("No official release supports this GPU, so {} can only use the CPU here.",
                        context.title())
          : "No published wheel trains on this GPU. " +
                context.framework.alternatives_to_wheel(gpu.capability);
  const std::string for_old_code =
      way_for_old_code(context.framework, context.installation->version, gpu.capability,
                       "gpuready setup", context.machine.is_windows() ? " --wsl" : " --env old");
  if (!for_old_code.empty()) finding.remedy += "\n" + for_old_code;
  return finding;
}

Finding slow_start(const DoctorCheckInputs& context, const Gpu& gpu,
                   const CompiledGpuCodeProfile& build) {
  Finding finding{.code = "gpu-too-new",
                  .severity = Severity::Warning,
                  .summary = format_text(
                      "This build has no precompiled kernels for the {}: the driver must compile "
                      "them first, which can take half an hour.",
                      gpu.name),
                  .subjects = subjects_for(gpu),
                  .evidence = slow_start_in_words(context.catalog(), build, gpu.capability),
                  .remedy = "Let the driver keep what it compiles:\n  " +
                            assignment(context.machine, "CUDA_CACHE_MAXSIZE", "4294967296") + "\n",
                  .doubt = "it was not built for this GPU"};
  const Version& installed = context.installation->version;
  const Build* better = nearest_release(
      context.framework, installed,
      {.capability = gpu.capability, .platform = {.is_arm = context.machine.host().is_arm()}});
  const bool is_better =
      better != nullptr &&
      (better->cuda > build.cuda.first(2) ||
       gpu_fit(context.catalog(), gpu_build_of(*better), gpu.capability, {}).kind == Kind::Ready);
  finding.remedy +=
      !context.framework.info().trains ? advice_for_other_build(context, gpu)
      : !is_better
          ? "No published wheel has precompiled kernels for it. " +
                context.framework.alternatives_to_wheel(gpu.capability)
          : format_text(
                "{} {} suits this GPU better:\n{}", context.title(), better->series.text(),
                context.machine.is_windows() && !context.framework.serves_windows(better->series)
                    ? format_text("  gpuready setup {} --wsl", better->series.text())
                    : command_for_new_environment(context, better->series));
  return finding;
}

std::optional<Finding> check_jit_variables(const DoctorCheckInputs& context, const Gpu& gpu,
                                           CompiledGpuCodeProfile build,
                                           const Version& driver_cuda) {
  const auto is_on = [&](const char* name) { return trim(context.machine.value_of(name)) == "1"; };
  for (const char* name : {"CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", "CUDA_FORCE_PTX_JIT"}) {
    if (!is_on(name)) continue;
    const bool bars_ptx = contains(name, "DISABLE");
    bool is_left_bare = false;
    for (KernelSet& kernels : build.code) {
      // An empty set stands for kernels that are compiled as the program runs, and never to PTX.
      if (kernels.empty() && bars_ptx) continue;
      std::erase_if(kernels, [&](const GpuCodeTarget& each) { return each.is_ptx == bars_ptx; });
      is_left_bare = is_left_bare || kernels.empty();
    }
    const GpuCompatibility fit = gpu_fit(context.catalog(), build, gpu.capability, driver_cuda);
    if (fit.works() && !is_left_bare) continue;
    Finding finding{
        .code = fit.code(),
        .summary = format_text("{} leaves this build with no kernels for the {}.", name, gpu.name),
        .subjects = subjects_for(gpu),
        .evidence = {bars_ptx
                         ? "The driver would have to compile some, and that variable forbids it."
                         : "That variable makes the driver ignore the precompiled kernels."}};
    blame_variable(context, finding, name);
    return finding;
  }
  return std::nullopt;
}

// A driver that does not support the GPU. Only --target can produce this pair.
std::optional<Finding> check_driver_knows_gpu(const DoctorCheckInputs& context,
                                              const DriverProbeResult& answer, const Gpu& gpu) {
  const auto reason = why_driver_lacks_gpu(context.catalog(), gpu.capability, answer.version,
                                           context.driver_system());
  if (!reason || !context.machine.host().assumed_gpu) return std::nullopt;
  return Finding{
      .code = architecture_of(context.catalog(), gpu.capability).last_driver.known()
                  ? "gpu-too-old"
                  : "driver-too-old",
      .summary = format_text("Driver {} does not support the {}.", answer.version.text(), gpu.name),
      .subjects = {answer.version.text(), capability_version(gpu.capability).text()},
      .evidence = {*reason},
      .remedy = driver_advice(context, {}, gpu.capability)};
}

// --target has named a GPU but no driver, and the oldest driver for that GPU would be too old.
std::optional<Finding> check_unknown_driver(const DoctorCheckInputs& context, const Gpu& gpu,
                                            const GpuCompatibility& fit) {
  if (!context.machine.host().assumed_gpu || fit.cuda_of_ptx(context.catalog()) <= Version{11} ||
      fit.cuda_of_ptx(context.catalog()) <=
          architecture_of(context.catalog(), gpu.capability).first_cuda)
    return std::nullopt;
  const std::string wanted =
      bundled_driver(context.catalog(), fit.cuda_of_ptx(context.catalog()), context.driver_system())
          .first(1)
          .text();
  return Finding{
      .code = "driver-too-old",
      .severity = Severity::Note,
      .summary = format_text("On the {} this build needs driver {} or newer.", gpu.name, wanted),
      .subjects = subjects_for(gpu),
      .evidence = {"The driver has to compile some of its kernels, and an older one cannot."},
      .remedy = "Run nvidia-smi there, and add its driver to --target, such as driver=550.",
      .doubt = format_text("only on driver {} or newer", wanted)};
}

}  // namespace

std::optional<Finding> check_gpu_code(const DoctorCheckInputs& context,
                                      const DriverProbeResult& answer, const Gpu& gpu) {
  const FrameworkInstallation& installation = *context.installation;
  if (gpu.capability == 0) return std::nullopt;
  if (auto unknown = check_driver_knows_gpu(context, answer, gpu)) return unknown;
  const CompiledGpuCodeProfile build{installation.gpu_code, installation.cuda,
                                     installation.compiler.xla};
  GpuCompatibility fit = gpu_fit(context.catalog(), build, gpu.capability, answer.cuda);
  if (gpu.capability < installation.lowest_listed_capability && fit.kind != Kind::GpuTooOld)
    fit = {Kind::GpuTooOld, {}, installation.lowest_listed_capability};
  if (!fit.works()) return failure(context, answer, gpu, build, fit);
  if (auto barred = check_jit_variables(context, gpu, build, answer.cuda)) return barred;
  if (fit.kind == Kind::SlowStart) return slow_start(context, gpu, build);
  if (auto trouble = known_trouble(context.framework, installation.cuda, gpu.capability))
    return trouble;
  return answer.cuda.known() ? std::nullopt : check_unknown_driver(context, gpu, fit);
}

std::optional<Finding> check_driver_age(const DoctorCheckInputs& context,
                                        const DriverProbeResult& answer, const Gpu& gpu) {
  const Version needed = context.installation->cuda.first(2);
  if (!answer.cuda.known() || answer.cuda >= needed) return std::nullopt;
  const bool fatal = answer.cuda.major_number() < std::max(needed.major_number(), 11);
  const bool gains = context.installation->compiler.xla.gains_from_newer_driver();
  if (!fatal && !gains) return std::nullopt;
  // Only XLA gains from the toolkit's own driver.
  const Version bundled =
      (gains ? bundled_driver : oldest_driver)(context.catalog(), needed, context.driver_system());
  const Version wanted =
      fatal ? oldest_driver(context.catalog(), needed, context.driver_system()) : bundled;
  const Version last = architecture_of(context.catalog(), gpu.capability).last_driver;
  if (!fatal && last.known() && last.major_number() < wanted.major_number()) return std::nullopt;
  Finding finding{
      .code = "driver-too-old",
      .severity = fatal ? Severity::Error : Severity::Warning,
      .summary = fatal ? format_text("The driver is too old for CUDA {}, which this {} uses.",
                                     needed.text(), context.title())
                       : format_text("The driver is older than this {}'s CUDA {}. Training "
                                     "works, but XLA compiles more slowly.",
                                     context.title(), needed.text()),
      .subjects = {answer.version.known() ? answer.version.text() : context.driver_name()},
      .evidence = {format_text("{} supports CUDA up to {}.",
                               answer.version.known() ? "Driver " + answer.version.text() : "It",
                               answer.cuda.text())}};
  if (is_driver_known_for(context.catalog(), needed)) {
    finding.evidence.front() += format_text(" CUDA {} {} driver {} or newer.", needed.text(),
                                            fatal ? "needs" : "came with", wanted.text());
    if (wanted < bundled)
      finding.evidence.push_back(format_text("It works best from driver {}.", bundled.text()));
  }
  advise_newer_driver(context, answer, gpu, wanted, bundled, finding);
  return finding;
}

}  // namespace gpuready
