#include "analysis/diagnose/advice.h"
#include "analysis/diagnose/checks.h"
#include "foundation/base/format.h"
#include "model/journal/run.h"

namespace gpuready {
namespace {

std::optional<Finding> check_journal(const Scene& scene) {
  const Python& python = *scene.python;
  const std::vector<int> numbers = run_numbers(scene.machine, python);
  if (numbers.empty()) return std::nullopt;
  const Result<Run> run = read_run(scene.machine, python, numbers.back());
  const Strings subjects = {journal_file(python, numbers.back()).text()};
  if (!run) {
    return Finding{.code = "journal-unreadable",
                   .severity = Severity::Warning,
                   .summary = "gpuready cannot read its record of the last change here.",
                   .subjects = subjects,
                   .evidence = {run.error().message + "."},
                   .remedy = run.error().hint};
  }
  if (run->finished || run->steps.empty()) return std::nullopt;
  return Finding{.code = "change-unfinished",
                 .severity = Severity::Warning,
                 .summary = "A change by gpuready was interrupted, or is still running.",
                 .subjects = subjects,
                 .evidence = {phrase("`gpuready {}` of {} had come to: {}", run->command, run->time,
                                     run->steps.back().summary)},
                 .remedy = phrase("Finish it, or take it back:\n  {}\n  {}",
                                  own_command(python, "fix"), own_command(python, "undo"))};
}

}  // namespace

Findings check_own_changes(const Scene& scene, const HookState& hook) {
  Findings findings;
  if (auto journal = check_journal(scene)) findings.push_back(std::move(*journal));
  const Strings subjects = {HookFiles(*scene.python, scene.framework).pth.text()};
  if (hook.kind == HookState::Kind::Stale || hook.kind == HookState::Kind::Damaged) {
    const bool stale = hook.kind == HookState::Kind::Stale;
    Finding& finding = findings.emplace_back(
        Finding{.code = stale ? "hook-stale" : "hook-damaged",
                .severity = stale ? Severity::Note : Severity::Warning,
                .summary = phrase("gpuready's earlier repair is {} and does nothing now: {}.",
                                  stale ? "stale" : "damaged", hook.reason),
                .subjects = subjects});
    offer(scene, finding, {.drop_hook = true}, "removes it");
  } else if (hook.kind == HookState::Kind::SwitchedOff) {
    findings.push_back({.code = "hook-switched-off",
                        .severity = Severity::Note,
                        .summary = phrase("gpuready's repair is in place, but {} switches it off.",
                                          kHookOffSwitch),
                        .subjects = {kHookOffSwitch},
                        .remedy = assignment(scene.machine, kHookOffSwitch, "")});
  }
  return findings;
}

}  // namespace gpuready
