#include "cli/commands.h"
#include "cli/repair.h"
#include "diagnose/advice.h"

namespace gpuready {

int fix_command(const Options& options, Console& console) {
  Answer answer{.steps = Steps()};
  auto python = require_python(*look_at_machine(options), options);
  if (!python) return console.fail(python.error(), answer);
  python->target = options.target.value_or("");
  const Workplace workplace = workplace_for(*python, options, console);
  auto journal = Journal::open(workplace);
  if (!journal) return console.fail(journal.error(), answer);

  Repair repair(options, console, workplace, *journal, answer,
                {"fix", own_command(*python, "fix")});
  if (const auto code = repair.finish_interrupted_step()) return *code;
  if (const auto code = repair.repair()) return *code;
  if (auto closed = options.dry_run ? Result<>() : journal->finish(); !closed)
    return repair.fail(closed.error());
  if (repair.changed()) {
    note_later_change(*look_at_machine(options), python->place());
    repair.try_for_real();
  }
  repair.explain_what_is_left();

  const Report& report = answer.report.value();
  if (repair.changed()) console.print("\n");
  console.show(report);
  for (const std::string& note : answer.notes) console.say("\n" + note);
  if (!repair.changed()) {
    console.say(report.has_error() ? "\nNothing was changed: fix cannot repair this itself."
                                   : "\nThere is nothing to repair.");
  }
  return console.finish(answer, exit_code_for(report, options));
}

}  // namespace gpuready
