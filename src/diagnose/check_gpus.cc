#include <algorithm>

#include "base/format.h"
#include "base/lists.h"
#include "diagnose/advice.h"
#include "diagnose/checks.h"
#include "diagnose/release_choice.h"
#include "knowledge/tensorflow_wheels.h"

namespace gpuready {
namespace {

constexpr const char* kMultiprocessorVariable = "TF_MIN_GPU_MULTIPROCESSOR_COUNT";

// TensorFlow leaves out a small GPU when there is a larger one.
int fewest_multiprocessors(const Scene& scene, const std::vector<Gpu>& gpus) {
  const int chosen = to_int(trim(scene.machine.value_of(kMultiprocessorVariable))).value_or(-1);
  int largest = 0;
  for (const Gpu& gpu : gpus) largest = std::max(largest, gpu.multiprocessors);
  return chosen >= 0 ? chosen : std::min(largest, 8);
}

bool has_cubin_for(const GpuCode& code, int capability) {
  return std::ranges::any_of(
      code.cubins, [&](int each) { return each / 10 == capability / 10 && each <= capability; });
}

std::string described(const Gpu& gpu) {
  return phrase("compute capability {} ({})", capability_version(gpu.capability).text(),
                architecture_of(gpu.capability).name);
}

std::string other_release(const Scene& scene, const TensorFlowRelease& release) {
  if (scene.machine.is_windows() && release.version > last_release_for_windows())
    return phrase("TensorFlow {0}, in WSL 2:\n  gpuready setup {0} --wsl", release.version.text());
  return phrase("TensorFlow {}, in a new environment:\n{}", release.version.text(),
                new_environment_command(release.version));
}

std::optional<Finding> check_driver_age(const Scene& scene, const DriverAnswer& answer) {
  const Version needed = scene.needs->cuda.first(2);
  if (!answer.cuda.known() || answer.cuda >= needed) return std::nullopt;
  const DriverSystem system = scene.system.wsl == 0 && !scene.machine.is_windows()
                                  ? DriverSystem::Linux
                                  : DriverSystem::Windows;
  const bool fatal = answer.cuda.major_number() < std::max(needed.major_number(), 11);
  const Gpu& gpu = answer.gpus.front();
  const Version bundled = bundled_driver(needed, system);
  const Version wanted = fatal ? oldest_driver(needed, system) : bundled;
  Finding finding{
      .code = "driver-too-old",
      .severity = fatal ? Severity::Error : Severity::Warning,
      .summary = fatal ? phrase("The driver is too old for CUDA {}, which this TensorFlow uses.",
                                needed.text())
                       : phrase("The driver is older than this TensorFlow's CUDA {}. Training "
                                "works, but XLA compiles more slowly.",
                                needed.text()),
      .subjects = {answer.version.known() ? answer.version.text() : scene.driver_name()},
      .evidence = {phrase("{} supports CUDA up to {}. CUDA {} {} driver {} or newer.",
                          answer.version.known() ? "Driver " + answer.version.text() : "It",
                          answer.cuda.text(), needed.text(), fatal ? "needs" : "came with",
                          wanted.text())}};
  const Version last = architecture_of(gpu.capability).last_driver;
  if (!last.known() || last.major_number() >= wanted.major_number()) {
    finding.remedy = driver_advice(scene, bundled, gpu.capability);
    if (wanted < bundled)
      finding.evidence.push_back(phrase("It works best from driver {}.", bundled.text()));
  } else if (!fatal) {
    return std::nullopt;  // there is no newer driver for this card
  }
  const auto* older = newest_release({gpu.capability, answer.cuda, {}, scene.machine.is_windows()});
  if (fatal && older != nullptr) {
    finding.remedy += (finding.remedy.empty() ? "No newer driver supports this GPU. Use "
                                              : "\nOr keep the driver and use ") +
                      other_release(scene, *older);
  }
  if (finding.remedy.empty())
    finding.remedy = "No newer driver supports this GPU, so TensorFlow can only use the CPU here.";
  return finding;
}

Finding too_old(const Scene& scene, const Gpu& gpu, int lowest) {
  const auto* release =
      newest_release({.capability = gpu.capability, .on_windows = scene.machine.is_windows()});
  return {
      .code = "gpu-too-old",
      .summary = phrase("The {} is too old for this build of TensorFlow.", gpu.name),
      .subjects = {gpu.name, capability_version(gpu.capability).text()},
      .evidence = {phrase("It has {}, and the build holds code from {} up.", described(gpu),
                          capability_version(lowest).text())},
      .remedy =
          release == nullptr
              ? "No official release supports this GPU, so TensorFlow can only use the CPU here."
              : "Only another version can work. The last for this GPU is " +
                    other_release(scene, *release)};
}

Finding too_new(const Scene& scene, const Gpu& gpu, bool has_ptx) {
  const Needs& needs = *scene.needs;
  const Version first_cuda = architecture_of(gpu.capability).first_cuda;
  // NVIDIA's own libraries fail on a GPU from a later major version of CUDA.
  const bool fatal = !has_ptx || (first_cuda.major_number() > needs.cuda.major_number() &&
                                  needs.cuda < Version{11});
  const TensorFlowRelease& newest = tensorflow_releases().back();
  const bool newest_is_better = needs.cuda.first(2) < newest.cuda && first_cuda <= newest.cuda;
  const bool newest_works = fatal && needs.version.first(2) < newest.version;
  Finding finding{
      .code = "gpu-too-new",
      .severity = fatal ? Severity::Error : Severity::Warning,
      .summary = fatal ? phrase("The {} is too new for this build of TensorFlow.", gpu.name)
                       : phrase("This build has no ready code for the {}: the driver must compile "
                                "it, which can take half an hour or fail.",
                                gpu.name),
      .subjects = {gpu.name, capability_version(gpu.capability).text()},
      .evidence = {phrase("It has {}, which came with CUDA {}. The build uses CUDA {}.",
                          described(gpu), first_cuda.text(), needs.cuda.first(2).text())}};
  finding.remedy =
      newest_is_better || newest_works
          ? "Only another version can do better: " + other_release(scene, newest)
          : phrase(
                "Let the driver keep what it compiles:\n  {}\n"
                "For ready code, use a build made with CUDA {} or later for this GPU.",
                assignment(scene.machine, "CUDA_CACHE_MAXSIZE", "4294967296"), first_cuda.text());
  return finding;
}

std::optional<Finding> check_architecture(const Scene& scene, const Gpu& gpu) {
  const Needs& needs = *scene.needs;
  if (gpu.capability == 0) return std::nullopt;
  if (gpu.capability < needs.lowest_listed_capability) {
    return too_old(scene, gpu,
                   needs.gpu_code.cubins.empty() ? needs.lowest_listed_capability
                                                 : *needs.gpu_code.cubins.begin());
  }
  if (has_cubin_for(needs.gpu_code, gpu.capability)) return std::nullopt;
  // Only now is the binary worth reading: it alone tells PTX from finished code.
  GpuCode code = scene.machine.gpu_code(needs.kernels);
  code.cubins.insert(needs.gpu_code.cubins.begin(), needs.gpu_code.cubins.end());
  code.ptx.insert(needs.gpu_code.ptx.begin(), needs.gpu_code.ptx.end());
  if (code.empty() || has_cubin_for(code, gpu.capability)) return std::nullopt;
  const bool has_ptx = !code.ptx.empty() && *code.ptx.begin() <= gpu.capability;
  const int lowest = code.cubins.empty() ? *code.ptx.begin() : *code.cubins.begin();
  const bool newer_than_some = has_ptx || gpu.capability > lowest;
  return newer_than_some
             ? too_new(scene, gpu, has_ptx && scene.machine.value_of("CUDA_DISABLE_PTX_JIT") != "1")
             : too_old(scene, gpu, lowest);
}

std::optional<Finding> check_memory(const Scene& scene, const Gpu& gpu) {
  constexpr int kMibToStart = 1024;  // a context, cuBLAS and cuDNN
  const int free = gpu.free_mib.value_or(gpu.total_mib);
  const bool fatal = free < kMibToStart && free < gpu.total_mib / 2;
  if (!fatal && free >= gpu.total_mib / 10) return std::nullopt;
  return Finding{
      .code = "gpu-memory-exhausted",
      .severity = fatal ? Severity::Error : Severity::Warning,
      .summary = phrase("Other programs hold nearly all of the {}'s memory.", gpu.name),
      .subjects = {gpu.name},
      .evidence = {phrase(
          "{} of {} MiB are free. An open notebook or another TensorFlow takes it all by default.",
          free, gpu.total_mib)},
      .remedy = phrase("Close the program that holds it. {}\nTo let TensorFlow programs share the "
                       "GPU, start each with:\n  {}",
                       scene.system.wsl != 0 ? "It may be on the Windows side: see Task Manager."
                                             : "nvidia-smi lists them.",
                       assignment(scene.machine, "TF_FORCE_GPU_ALLOW_GROWTH", "true"))};
}

// A fault that leaves another GPU usable is only a warning.
template <typename Check>
void check_each(const Scene& scene, const std::vector<Gpu>& gpus, Check check, Findings& findings) {
  std::optional<Finding> first;
  Strings usable;
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    const std::optional<Finding> finding = check(gpus[index]);
    if (!finding || finding->severity != Severity::Error) usable.push_back(std::to_string(index));
    if (finding && (!first || finding->severity < first->severity)) first = finding;
  }
  if (!first) return;
  if (first->severity == Severity::Error && !usable.empty()) {
    first->severity = Severity::Warning;
    first->remedy = scene.machine.variable("CUDA_VISIBLE_DEVICES")
                        ? "Take it out of CUDA_VISIBLE_DEVICES."
                        : "Use only the others:\n  " +
                              assignment(scene.machine, "CUDA_VISIBLE_DEVICES", join(usable, ","));
  }
  findings.push_back(std::move(*first));
}

}  // namespace

std::vector<Gpu> listed_gpus(const Scene& scene, const DriverAnswer& answer) {
  std::vector<Gpu> gpus = answer.gpus;
  const int fewest = fewest_multiprocessors(scene, gpus);
  std::erase_if(gpus, [&](const Gpu& gpu) {
    return (gpu.capability != 0 && gpu.capability < scene.needs->lowest_listed_capability) ||
           gpu.multiprocessors < fewest;
  });
  return gpus;
}

Findings check_gpus(const Scene& scene, const DriverAnswer& answer) {
  Findings findings;
  if (answer.gpus.empty()) return findings;
  check_each(
      scene, answer.gpus, [&](const Gpu& gpu) { return check_architecture(scene, gpu); }, findings);
  if (any_error(findings)) return findings;
  if (auto age = check_driver_age(scene, answer)) findings.push_back(std::move(*age));
  if (listed_gpus(scene, answer).empty()) {
    Finding& finding = findings.emplace_back(Finding{
        .code = "gpu-hidden",
        .summary = phrase("{} makes TensorFlow leave out every GPU.", kMultiprocessorVariable),
        .evidence = {phrase("It asks for {} multiprocessors, and the {} has {}.",
                            fewest_multiprocessors(scene, answer.gpus), answer.gpus.front().name,
                            answer.gpus.front().multiprocessors)}});
    blame_variable(scene, finding, kMultiprocessorVariable);
  }
  check_each(
      scene, answer.gpus, [&](const Gpu& gpu) { return check_memory(scene, gpu); }, findings);
  return findings;
}

}  // namespace gpuready
