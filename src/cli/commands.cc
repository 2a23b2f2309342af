#include "cli/commands.h"

#include <algorithm>

namespace gpuready {

std::chrono::milliseconds time_limit(const Options& options) {
  const std::chrono::duration<double> limit(options.timeout_seconds.value_or(15));
  return std::chrono::duration_cast<std::chrono::milliseconds>(limit);
}

std::unique_ptr<Machine> look_at_machine(const Options& options, VariableChanges variables) {
  return std::make_unique<LiveMachine>(time_limit(options), Launch{std::move(variables)});
}

Result<Python> require_python(const Machine& machine, const Options& options) {
  auto found = find_python(machine, options.python);
  if (!found) return failure_of(found);
  std::optional<Python>& python = *found;
  if (!python)
    return bad_input("no Python was found", "Activate an environment, or name one with --python.");
  return std::move(*python);
}

Workplace workplace_for(const Python& python, const Options& options, Console& console) {
  return {python, [&] { return look_at_machine(options); },
          [&](std::string_view output) { console.relay(output); }};
}

Result<SetupJournal> open_setup_journal(const Path& environment, const Options& options,
                                        Console& console) {
  return SetupJournal::open(
      environment, [&] { return look_at_machine(options); },
      [&](std::string_view output) { console.relay(output); });
}

int exit_code_for(const Report& report, const Options& options) {
  // A node that has lost its GPU looks like a login node.
  const bool has_warning = std::ranges::any_of(report.findings, [](const Finding& each) {
    return each.severity == Severity::Warning || each.code == "login-node";
  });
  return report.has_error() || (options.strict && (has_warning || !report.certain)) ? kErrorFound
                                                                                    : kNoError;
}

void announce_reading(const Console& console, const Machine& machine, const Path& file) {
  constexpr std::uint64_t kSlowToRead = 50'000'000;
  if (machine.info(file).size > kSlowToRead)
    console.say(phrase("Checking {}, which can take a minute ...", file.name()));
}

std::string ways_on(const std::string& retry, const std::string& undo) {
  return "To go on from here, or to take it all back:\n  " + retry + "\n  " + undo;
}

}  // namespace gpuready
