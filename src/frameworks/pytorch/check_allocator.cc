// PyTorch refuses to use the GPU with an option for its allocator that it does not understand.
// Follows c10/core/AllocatorConfig.cpp and c10/cuda/CUDAAllocatorConfig.cpp.
#include <cstdlib>

#include "analysis/diagnose/remedies/advice.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/option_lists.h"
#include "frameworks/pytorch/parts.h"

namespace gpuready::pytorch {
namespace {

constexpr const char* kSplitSize = "max_split_size_mb";

// Each release for Linux has the names of its options as constants. Another compiler may fold them
// into the code.
bool lacks_option(const DoctorCheckInputs& context, const std::string& name) {
  const FrameworkInstallation& installation = *context.installation;
  const auto is_in_libraries = [&](const std::string& text) {
    return std::ranges::any_of(Strings{"lib/libc10_cuda.so", "lib/libc10.so"}, [&](auto& library) {
      return context.machine.constant_after(installation.core / library, text + '\0').has_value();
    });
  };
  if (!installation.official_wheel || !is_in_libraries(kSplitSize)) return false;
  // The linker may store a name as the end of a longer one, but a mistyped name can match so too.
  const bool is_listed =
      has(context.catalog()["pytorch/allocator"]["options"].front().list("names"), name);
  return is_listed ? !is_in_libraries(name)
                   : !is_in_libraries('\0' + name) && !is_in_libraries(' ' + name);
}

// Empty where the value will do. Like PyTorch, it reads a number up to the first other character.
std::string values_for(const std::string& name, const std::string& value) {
  constexpr int kSmallestSplit = 20;
  const double number = std::strtod(value.c_str(), nullptr);
  if (name == kSplitSize && number < kSmallestSplit) return "a number above 20";
  if (name == "garbage_collection_threshold" && (number <= 0 || number >= 1))
    return "a number between 0 and 1";
  if (name == "backend" && value != "native" && value != "cudaMallocAsync")
    return "native or cudaMallocAsync";
  const bool is_switch =
      name == "expandable_segments" || lower(value) == "true" || lower(value) == "false";
  return is_switch && value != "True" && value != "False" ? "True or False, spelled so" : "";
}

// A sentence. Empty where it is accepted.
std::string fault_in_option(const DoctorCheckInputs& context, const WrittenOption& option) {
  // Before 2.0, spaces separate options too, and one without a value is passed over.
  if (context.installation->version.first(1) < Version{2} &&
      (!option.value || contains(option.text, " ")))
    return {};
  if (!option.value)
    return format_text("{} is not of the form NAME:VALUE, with a colon.", option.text);
  if (!std::ranges::all_of(option.name, is_word_character) || lacks_option(context, option.name))
    return format_text("This release has no option called {}.", option.name);
  const std::string wanted = values_for(option.name, *option.value);
  return wanted.empty()
             ? ""
             : format_text("{} takes {}, and not {}.", option.name, wanted, *option.value);
}

}  // namespace

Findings check_allocator(DoctorCheckRunner& doctor) {
  const DoctorCheckInputs& context = doctor.context();
  std::string variable = "PYTORCH_CUDA_ALLOC_CONF";
  if (!context.machine.variable(variable) && context.installation->version >= Version{2, 10})
    variable = "PYTORCH_ALLOC_CONF";
  Finding finding{.code = "setting-invalid",
                  .summary = format_text("{} will stop PyTorch before it uses the GPU.", variable)};
  Strings kept;
  for (const WrittenOption& option : parse_colon_options(context.machine.value_of(variable))) {
    if (const std::string fault = fault_in_option(context, option); fault.empty()) {
      kept.push_back(option.text);
    } else {
      finding.subjects.push_back(option.name);
      finding.evidence.push_back(printable(fault));
    }
  }
  if (finding.subjects.empty()) return {};
  blame_part_of_variable(context, finding, variable, join(kept, ","));
  doctor.stops_programs = true;
  return {finding};
}

}  // namespace gpuready::pytorch
