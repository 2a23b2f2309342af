// `run` and `env`: the repair as variables, for an environment that cannot be changed.
#include "base/format.h"
#include "base/lists.h"
#include "cli/commands.h"
#include "diagnose/advice.h"
#include "plan/variables.h"
#include "render/shell.h"

namespace gpuready {
namespace {

// Warns of what the variables cannot cure.
Result<Answer> work_out_variables(const Options& options, const Console& console) {
  const auto machine = look_at_machine(options);
  const auto python = require_python(*machine, options);
  if (!python) return failure_of(python);
  const auto variables =
      plan_variables(*machine, *python, diagnose(*machine, &*python, {.ignore_hook = true}));
  if (!variables) return failure_of(variables);
  const Report report = diagnose(*look_at_machine(options, *variables), &*python).report;
  if (report.has_error()) {
    console.warn(phrase("gpuready: variables alone do not cure this: {}\nFor the remedy, run: {}",
                        report.findings.front().summary, own_command(*python, "doctor")));
  }
  return Answer{.report = report, .variables = *variables};
}

}  // namespace

int run_command(const Options& options, Console& console) {
  const auto answer = work_out_variables(options, console);
  if (!answer) return console.fail(answer.error());
  Command command{.argv = options.program,
                  .variables = answer->variables.value_or(VariableChanges())};
  command.variables["GPUREADY_PYTHON"] = std::nullopt;  // it was meant for this gpuready alone
  const auto machine = look_at_machine(options, command.variables);
  const std::string& name = options.program.front();
  const auto program = machine->path(name).name() == name
                           ? machine->find_program(name)
                           : machine->absolute(machine->program_name(name));
  if (!program || !machine->is_file(*program))
    return console.fail(bad_input(phrase("there is no program called {}", name)).value());
  command.argv.front() = program->text();
  if (!options.json) return console.fail(platform::become(command));
  // Here stdout belongs to the JSON object.
  const auto outcome =
      platform::run(command, [&](std::string_view output) { console.print(output); });
  if (!outcome) return console.fail(outcome.error(), *answer);
  constexpr int kSignalled = 128;
  return console.finish(
      *answer,
      outcome->status +
          (outcome->end == Outcome::End::Exited || machine->is_windows() ? 0 : kSignalled));
}

int env_command(const Options& options, Console& console) {
  const auto answer = work_out_variables(options, console);
  if (!answer) return console.fail(answer.error());
  const auto machine = look_at_machine(options);
  const Shell typed_in = machine->shell();
  const std::string login = Path(platform::variable("SHELL").value_or("")).name();
  const std::string shell = !options.shell.empty()          ? options.shell
                            : login == "pwsh"               ? "powershell"
                            : has(kShells, login)           ? login
                            : typed_in == Shell::Cmd        ? "cmd"
                            : typed_in == Shell::PowerShell ? "powershell"
                                                            : "bash";
  VariableChanges variables = answer->variables.value_or(VariableChanges());
  for (auto& [name, value] : variables) {
    if (shell != "cmd" && shell != "powershell")
      value = machine->for_posix_shell(name, value.value_or(""));
  }
  const auto script = variables_as_script(variables, shell);
  if (!script) return console.fail(script.error());
  if (!options.json) console.print(*script);
  return console.finish(*answer,
                        answer->report.value_or(Report()).has_error() ? kErrorFound : kNoError);
}

}  // namespace gpuready
