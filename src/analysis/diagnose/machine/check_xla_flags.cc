// XLA ends the program at a flag that it does not know, and its releases often drop flags.
// Follows xla/parse_flags_from_env.cc and tsl/util/command_line_flags.cc.
#include "analysis/diagnose/checks.h"
#include "analysis/diagnose/remedies/advice.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/option_lists.h"

namespace gpuready {
namespace {

// gpuready's own repair sets it, so it should cost no search.
constexpr std::string_view kFlagOfEveryRelease = "--xla_gpu_cuda_data_dir";

bool xla_has_text(const DoctorCheckInputs& context, const std::string& text) {
  return std::ranges::any_of(context.installation->compiler.libraries, [&](const Path& library) {
    return context.machine.constant_after(library, text).has_value();
  });
}

bool is_unknown_flag(const DoctorCheckInputs& context, const XlaFlagsVariable& variable,
                     std::string_view flag) {
  if (!consume(flag, "--") || flag.starts_with(variable.foreign_prefix)) return true;
  // The name of a dropped flag stays in XLA's schema, but there no zero ends it.
  return "--" + std::string(flag) != kFlagOfEveryRelease &&
         !xla_has_text(context, std::string(flag) + '\0');
}

// The numbers are those of protobuf's FieldDescriptorProto.Type.
enum class SchemaFieldType { Unknown = 0, Int64 = 3, Int32 = 5, Bool = 8 };

// A flag has the type of the field of that name in XLA's schema. There the name is followed by the
// field's number, its label and its type.
SchemaFieldType type_of_flag(const DoctorCheckInputs& context, std::string_view name) {
  const std::string marker = format_text("\n{}{}\x18", static_cast<char>(name.size()), name);
  for (const Path& library : context.installation->compiler.libraries) {
    const std::string rest = context.machine.constant_after(library, marker).value_or("");
    const std::string_view type = after(std::string_view(rest).substr(0, 6), "\x20\x01\x28");
    if (!type.empty()) return static_cast<SchemaFieldType>(type.front());
  }
  return SchemaFieldType::Unknown;
}

// What the flag takes, if its value is something else.
std::optional<std::string> kind_of_value_lacked(const DoctorCheckInputs& context,
                                                const WrittenOption& flag) {
  const std::string value = flag.value.value_or("");
  std::string_view bare = trim(value, "'\"");
  if (bare == "0" || bare == "1" || flag.name == kFlagOfEveryRelease) return std::nullopt;
  const SchemaFieldType type = type_of_flag(context, std::string_view(flag.name).substr(2));
  if (type == SchemaFieldType::Bool && flag.value && !has(Strings{"true", "false"}, lower(bare)))
    return "true or false";
  bare = trim(bare);
  if (!consume(bare, "-")) consume(bare, "+");
  if ((type == SchemaFieldType::Int32 || type == SchemaFieldType::Int64) &&
      (bare.empty() || !std::ranges::all_of(bare, is_digit)))
    return "a whole number";
  return std::nullopt;
}

std::optional<Finding> check_flags_in(const DoctorCheckInputs& context,
                                      const XlaFlagsVariable& variable) {
  const std::string value = context.machine.value_of(variable.name);
  if (value.empty()) return std::nullopt;
  Finding finding{
      .code = "setting-invalid",
      .severity = variable.stops_training ? Severity::Error : Severity::Warning,
      .summary = format_text("{} will stop {} {}.", variable.name, context.title(),
                             variable.stops_training ? "before it computes" : "when it uses XLA")};
  if (!trim(value).starts_with('-')) {
    if (context.machine.exists(context.machine.absolute(value)) ||
        !xla_has_text(context, "was a file name because"))
      return std::nullopt;
    finding.evidence = {
        "Its value does not start with --, so XLA takes it for a file's name, and there is no such "
        "file."};
    blame_variable(context, finding, variable.name);
    return finding;
  }
  Strings kept;
  Strings unknown;
  for (const WrittenOption& flag : parse_dashed_options(value)) {
    if (is_unknown_flag(context, variable, flag.name)) {
      finding.subjects.push_back(flag.name);
      unknown.push_back(flag.name);
    } else if (const auto kind = kind_of_value_lacked(context, flag)) {
      // Early releases only log the value, and then pass over unknown flags too.
      if (!xla_has_text(context, "Flag parsing failed")) return std::nullopt;
      finding.subjects.push_back(flag.name);
      finding.evidence.push_back(printable(
          format_text("{} takes {}, and it is written as {}.", flag.name, *kind, flag.text)));
    } else {
      kept.push_back(flag.text);
    }
  }
  // Where even that is not found, the library is not one that gpuready can search.
  if (finding.subjects.empty() || !xla_has_text(context, variable.known_flag + '\0'))
    return std::nullopt;
  if (!unknown.empty())
    finding.evidence.push_back(
        format_text("This release does not take {} there.", printable(join_with_and(unknown))));
  blame_part_of_variable(context, finding, variable.name, join(kept, " "));
  return finding;
}

}  // namespace

Findings check_xla_flags(const DoctorCheckInputs& context) {
  Findings findings;
  for (const XlaFlagsVariable& variable : context.installation->compiler.flag_variables) {
    if (auto finding = check_flags_in(context, variable)) findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace gpuready
