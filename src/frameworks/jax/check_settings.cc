// Follows jax/_src/xla_bridge.py and jaxlib's generate_pjrt_gpu_plugin_options.
#include <cstdlib>

#include "analysis/diagnose/remedies/advice.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/jax/parts.h"

namespace gpuready::jax {
namespace {

constexpr const char* kPreallocate = "XLA_PYTHON_CLIENT_PREALLOCATE";
constexpr const char* kAllocator = "XLA_PYTHON_CLIENT_ALLOCATOR";
constexpr const char* kFraction = "XLA_CLIENT_MEM_FRACTION";
constexpr const char* kOlderFraction = "XLA_PYTHON_CLIENT_MEM_FRACTION";

Finding blame(const DoctorCheckInputs& context, const std::string& variable,
              const std::string& effect, std::string evidence) {
  Finding finding{
      .code = "gpu-hidden",
      .summary = format_text("{}={} {}.", variable, context.machine.value_of(variable), effect),
      .evidence = {std::move(evidence)}};
  blame_variable(context, finding, variable);
  return finding;
}

std::optional<Finding> check_platforms(const DoctorCheckInputs& context) {
  const std::string variable = "JAX_PLATFORMS";
  const std::string value = context.machine.value_of(variable);
  const Strings platforms = value.empty() ? Strings() : split(value, ",");
  for (const std::string& platform : platforms) {
    if (platform == "cpu" || platform == "cuda") continue;
    return blame(
        context, variable, "stops JAX as it starts",
        format_text("Every platform in it has to start{}. The name for NVIDIA's GPUs is cuda.",
                    platform == "gpu" ? ", and gpu stands for AMD's rocm too"
                                      : format_text(", and \"{}\" cannot", platform)));
  }
  if (!platforms.empty() && platforms.front() == "cpu")
    return blame(context, variable, "keeps JAX on the CPU",
                 "Work goes to the first platform in it.");
  if (const char* older = "JAX_PLATFORM_NAME"; lower(context.machine.value_of(older)) == "cpu")
    return blame(context, older, "keeps JAX on the CPU",
                 "It names the platform that gets all work.");
  return std::nullopt;
}

// std::from_chars would link libm, which costs every start of gpuready a tenth of a millisecond.
std::optional<double> number_in(std::string_view text) {
  const std::string digits(trim(text));
  char* end = nullptr;
  const double number = std::strtod(digits.c_str(), &end);
  return !digits.empty() && *end == '\0' ? std::optional(number) : std::nullopt;
}

std::optional<Finding> check_memory_variables(const DoctorCheckInputs& context) {
  const Machine& machine = context.machine;
  const std::string effect = "keeps JAX's CUDA plugin from starting";
  const bool knows_both = context.installation->version >= Version{0, 4, 32};
  if (knows_both && !machine.value_of(kFraction).empty() &&
      !machine.value_of(kOlderFraction).empty())
    return blame(context, kOlderFraction, effect,
                 format_text("JAX does not allow it together with {}.", kFraction));
  const Strings allocators = {"default", "platform", "bfc", "cuda_async", "vmm", "address"};
  if (const auto chosen = machine.variable(kAllocator); chosen && !has(allocators, lower(*chosen)))
    return blame(context, kAllocator, effect, "It has to be a name such as default or platform.");
  for (const char* name : {kOlderFraction, knows_both ? kFraction : kOlderFraction}) {
    if (!machine.value_of(name).empty() && !number_in(machine.value_of(name)))
      return blame(context, name, effect, "It has to be a number such as 0.5.");
  }
  return std::nullopt;
}

// The share of a GPU's memory that JAX reserves at its first operation.
double share_taken(const Machine& machine) {
  if (has(Strings{"false", "False", "0"}, machine.value_of(kPreallocate)) ||
      lower(machine.value_of(kAllocator)) == "platform")
    return 0;
  return number_in(machine.value_of(kFraction) + machine.value_of(kOlderFraction)).value_or(0.75);
}

// The default allocator never takes more than its share, even if it reserves nothing.
std::optional<Finding> check_memory_limit(DoctorCheckRunner& doctor) {
  const DoctorCheckInputs& context = doctor.context();
  const Machine& machine = context.machine;
  const char* variable =
      machine.value_of(kOlderFraction).empty() && context.installation->version >= Version{0, 4, 32}
          ? kFraction
          : kOlderFraction;
  const auto share = number_in(machine.value_of(variable));
  if (!share || !has(Strings{"", "default", "bfc"}, lower(machine.value_of(kAllocator))))
    return std::nullopt;
  const std::vector<Gpu>& gpus = doctor.driver().gpus;
  if (gpus.empty() || gpus.front().total_mib == 0) return std::nullopt;
  // On an H200 the smallest product fails with 43 MiB and runs with 50. Older GPUs may need less.
  const double fewest_mib = gpus.front().capability >= 90 ? 44 : 8;
  if (*share < 0 || *share * gpus.front().total_mib >= fewest_mib) return std::nullopt;
  Finding finding = blame(context, variable, "leaves JAX almost none of the GPU's memory",
                          format_text("It is a share such as 0.5, and this one comes to {} MiB.",
                                      static_cast<int>(*share * gpus.front().total_mib)));
  finding.code = "gpu-memory-exhausted";
  return finding;
}

// Where nearly all memory is in use, the check that all frameworks share reports it instead.
std::optional<Finding> check_preallocation(DoctorCheckRunner& doctor) {
  const Machine& machine = doctor.context().machine;
  const std::vector<Gpu>& gpus = doctor.driver().gpus;
  if (gpus.empty() || machine.host().launcher.has_driver) return std::nullopt;
  const Gpu& gpu = gpus.front();
  const int free = gpu.free_mib.value_or(gpu.total_mib);
  const int wanted = static_cast<int>(std::min(share_taken(machine), 1.0) * gpu.total_mib);
  if (wanted <= free || free < gpu.total_mib / 10) return std::nullopt;
  return Finding{
      .code = "gpu-memory-exhausted",
      .severity = Severity::Warning,
      .summary = format_text("JAX will ask for more of the {}'s memory than is free.", gpu.name),
      .subjects = {gpu.name, kPreallocate},
      .evidence = {format_text(
          "It reserves {} MiB at its first operation, and {} are free. It then "
          "takes what is left, and cuDNN may find no room to start.",
          wanted, free)},
      .remedy =
          "Close the program that holds the rest, or let JAX take memory as it needs it:\n  " +
          assignment(machine, kPreallocate, "false"),
      .doubt = "its memory is partly in use"};
}

}  // namespace

Findings check_settings(DoctorCheckRunner& doctor) {
  const DoctorCheckInputs& context = doctor.context();
  if (context.installation->gpu_build != true) return {};
  auto finding = check_platforms(context);
  if (!finding) finding = check_memory_variables(context);
  doctor.keeps_to_cpu = finding.has_value();
  if (!finding) finding = check_memory_limit(doctor);
  if (!finding) finding = check_preallocation(doctor);
  const auto shares_gpu = [&](const FrameworkInSharedProcess& each) {
    return each.installation.framework != &context.framework && each.installation.gpu_build == true;
  };
  if (!finding && share_taken(context.machine) > 0.5 &&
      std::ranges::any_of(context.installed_frameworks.in_process, shares_gpu)) {
    doctor.remarks.push_back(format_text(
        "JAX reserves most of the GPU's memory. Where another framework shares it, set {}=false.",
        kPreallocate));
  }
  return finding ? Findings{*finding} : Findings();
}

}  // namespace gpuready::jax
