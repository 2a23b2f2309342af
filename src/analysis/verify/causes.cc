#include "analysis/verify/causes.h"

#include "analysis/diagnose/remedies/advice.h"
#include "analysis/explain/explain.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/base/secrets.h"
#include "model/catalog/codes.h"

namespace gpuready {
namespace {

bool is_below_libraries(const std::string& check) {
  return check == "driver" || check == "bandwidth" || check == "kernel";
}

bool is_relevant_to(const std::string& check, const Finding& finding, const Diagnosis& diagnosis) {
  const auto mentions = [&](std::string_view start) {
    return std::ranges::any_of(finding.subjects,
                               [&](const std::string& each) { return each.starts_with(start); });
  };
  const bool is_of_compiler = mentions("ptxas") || mentions("libdevice");
  if (finding.severity != Severity::Error) return check == "xla" && is_of_compiler;
  const bool is_of_hardware = std::ranges::any_of(
      diagnosis.hardware, [&](const Finding& each) { return each.summary == finding.summary; });
  // A GPU that is wrong for this build still copies, and runs a kernel.
  if (is_below_libraries(check)) {
    return (is_of_hardware &&
            (diagnosis.driver.gpus.empty() || finding.code == "gpu-memory-exhausted" ||
             finding.code == "gpu-reserved")) ||
           mentions("libcuda.so.1") || mentions("nvcuda.dll");
  }
  if (check == "framework-cpu")
    return !is_of_hardware && !is_of_compiler && !diagnosis.report.gpus_listed;
  if (check == "cublas" || check == "cudnn") {
    return is_of_hardware || mentions("lib" + check) || mentions(check) ||
           finding.code == "zlib-missing" || (check == "cudnn" && mentions("libcuda.so"));
  }
  return true;
}

// `explain` has to guess what a log does not say. verify knows more, so it drops those guesses.
std::optional<Finding> cause_in_output(const Machine& machine, const Framework& framework,
                                       const std::string& check, const std::string& how,
                                       const VerifyChildReply& reply) {
  const std::string output = reply.log + reply.failed + "\n";
  const bool ran_out = contains(lower(replace_all(output, "_", " ")), "out of memory") ||
                       contains(output, "ALLOC_FAILED");
  Report explained = explain_text(output, framework, machine.is_windows()).value_or(Report());
  for (Finding& finding : explained.findings) {
    const bool is_of_memory = finding.code == "gpu-memory-exhausted";
    // Our own kernel suits every GPU, and doctor has looked at the free memory and the libraries.
    const bool is_a_guess = !is_of_memory && reply.log.empty() && !is_below_libraries(check);
    if (finding.severity != Severity::Error || (is_of_memory && !ran_out) || is_a_guess ||
        (is_below_libraries(check) && finding.code.starts_with("gpu-too-")))
      continue;
    if (reply.log.empty()) finding.evidence = {format_text("The {} check failed: {}.", check, how)};
    if (is_of_memory) finding.remedy = "See what holds it, and close that:\n  nvidia-smi";
    return finding;
  }
  return std::nullopt;
}

std::string remedy_for(const Machine& machine, const Framework& framework, const std::string& check,
                       bool timed_out) {
  const std::string timeout_advice =
      timed_out ? "A GPU that is newer than the libraries is slow the first time, while the driver "
                  "compiles them: try --timeout 3600. Otherwise:\n"
                : "";
  if (is_below_libraries(check)) {
    return format_text(
        "The problem is below the framework, so reinstalling the framework will not help. Reboot. "
        "If it still fails, "
        "reinstall the driver, and look for {}",
        machine.is_windows() ? "nvlddmkm's errors in Event Viewer."
                             : "NVIDIA's \"Xid\" lines, which name the error:\n  " +
                                   as_root(machine, "dmesg | grep -i xid"));
  }
  // The layers below have passed, so a reboot would change nothing.
  return timeout_advice + "Try a new environment, or another release in one:\n" +
         new_environment_command(framework);
}

}  // namespace

Finding cause_of_failure(const Machine& machine, const std::string& check, const std::string& how,
                         const VerifyChildReply& reply, const Diagnosis& diagnosis) {
  const Finding* known = first_where(diagnosis.all_findings, [&](const Finding& each) {
    return is_relevant_to(check, each, diagnosis);
  });
  if (known != nullptr) {
    Finding finding = *known;
    finding.severity = Severity::Error;
    return finding;
  }
  if (auto explained = cause_in_output(machine, *diagnosis.framework, check, how, reply))
    return *explained;
  Finding finding{.code = "check-failed",
                  .summary = format_text("The {} check failed: {}.", check, how),
                  .subjects = {check},
                  .remedy = remedy_for(machine, *diagnosis.framework, check, reply.timed_out)};
  const auto said = lines(reply.log);
  for (auto line = said.end() - std::min<std::ptrdiff_t>(std::ssize(said), 3); line != said.end();
       ++line)
    finding.evidence.emplace_back(without_secrets(*line).substr(0, 300));
  if (finding.evidence.empty())
    finding.evidence = {"doctor sees no cause, and nothing else was printed."};
  return finding;
}

Finding slow_link(const Strings& measurements) {
  return {.code = "bandwidth-low",
          .severity = Severity::Warning,
          .summary = "Data reaches the GPU far more slowly than its link allows.",
          .subjects = {"bandwidth"},
          .evidence = measurements,
          .remedy =
              "Training works, but may wait for its input. Measure again with the GPU idle. A "
              "riser, an external enclosure, a virtual machine or power saving can also be "
              "the cause."};
}

}  // namespace gpuready
