// The remedies in advice.h that are about variables.
#include "analysis/diagnose/machine/cluster.h"
#include "analysis/diagnose/machine/variable_origin.h"
#include "analysis/diagnose/remedies/advice.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

// These dialogs, unlike reg.exe, tell Explorer of the change, so that new terminals get it.
std::string where_to_edit(bool is_users) {
  return is_users ? "your variables, here:\n  rundll32 sysdm.cpl,EditEnvironmentVariables"
                  : "the system's variables, which needs an administrator, here:\n  "
                    "SystemPropertiesAdvanced";
}

void blame_registry(const Machine& machine, Finding& finding, const std::string& name,
                    const std::string& culprit, bool is_whole_value) {
  const std::string stored = machine.stored_variable(name).value_or("");
  if (stored.empty() || !contains(lower(stored), lower(culprit))) {
    finding.evidence.push_back(format_text(
        "Windows's settings do not give {} that value: it comes from this terminal.", name));
    return;
  }
  finding.evidence.push_back(format_text("{} is stored in Windows's settings.", name));
  const bool is_users =
      contains(lower(machine.registry_value(kUsersVariables, name).value_or("")), lower(culprit));
  finding.remedy +=
      "\n" + (is_whole_value ? advice_to_unset_permanently(machine, name)
                             : format_text("To make that permanent, remove {} from {} in {}",
                                           printable(culprit), name, where_to_edit(is_users)));
}

// For a Python that is not started from the user's terminal.
void blame_launcher(const DoctorCheckInputs& context, Finding& finding, const std::string& name,
                    const std::string& kept, const std::optional<VariableOrigin>& origin) {
  const PythonLauncherAndScriptInfo& launcher = context.machine.host().launcher;
  const std::string change =
      kept.empty() ? "without " + name : format_text("with {}={}", name, kept);
  if (has(launcher.set_by_cells, name)) {
    finding.evidence.push_back(
        format_text("{} was set in this notebook, by a cell or an import.", name));
    finding.remedy = "Remove that from the cell, and restart the kernel.";
    return;
  }
  finding.remedy = launcher.kind == PythonLauncherAndScriptInfo::Kind::Process
                       ? format_text("Start the program again {}.", change)
                       : format_text("Start Jupyter again {}.", change);
  if (!origin) return;
  const std::string file = context.show(origin->file);
  finding.evidence.push_back(format_text("{} is set in {}, line {}.", name, file, origin->line));
  finding.remedy =
      origin->file == launcher.kernel_file
          ? format_text("Edit line {} of {}, so that the kernel starts {}. Then restart it.",
                        origin->line, file, change)
          : format_text("Edit line {} of {}. {}", origin->line, file, finding.remedy.text());
}

void blame(const DoctorCheckInputs& context, Finding& finding, const std::string& name,
           const std::string& culprit, const std::string& kept, std::string_view edit) {
  finding.subjects.push_back(name);
  const auto& set_in = context.machine.host().launcher.set_in;
  if (const auto place = set_in.find(name); place != set_in.end()) {
    finding.evidence.push_back(format_text("{} is set in {}.", name, place->second));
    finding.remedy = kept.empty() ? format_text("Remove that setting from {}.", place->second)
                                  : format_text("In {}, set it to: {}", place->second, kept);
    return;
  }
  const auto origin = find_variable_origin(context, name, culprit);
  if (context.machine.host().launcher.kind != PythonLauncherAndScriptInfo::Kind::Terminal)
    return blame_launcher(context, finding, name, kept, origin);
  finding.remedy = "Run this in the terminal where you start Python:\n  " +
                   assignment(context.machine, name, kept);
  if (!origin && context.machine.is_windows())
    return blame_registry(context.machine, finding, name, culprit, kept.empty());
  if (origin) {
    const std::string place = format_text("{}, line {}", context.show(origin->file), origin->line);
    finding.evidence.push_back(format_text("{} is set in {}.", name, place));
    // conda keeps all of an environment's variables on one line.
    finding.remedy += origin->file.name() == "state"
                          ? "\nTo make that permanent:\n  conda env config vars unset " + name
                          : format_text("\nTo make that permanent, {} line {} of {}.", edit,
                                        origin->line, context.show(origin->file));
  } else {
    finding.evidence.push_back(
        format_text("No start-up file gives {} that value: it comes from this terminal.", name));
  }
}

}  // namespace

std::string assignment(const Machine& machine, const std::string& name, const std::string& value) {
  if (machine.shell() == Shell::Cmd) return format_text("set \"{}={}\"", name, value);
  if (machine.shell() == Shell::PowerShell)
    return format_text("$env:{} = {}", name, value.empty() ? "$null" : powershell_literal(value));
  const bool fish = machine.value_of("SHELL").ends_with("fish");
  if (value.empty()) return (fish ? "set -e " : "unset ") + name;
  return format_text(fmt::runtime(fish ? "set -gx {} {}" : "export {}={}"), name,
                     shell_word(machine.for_posix_shell(name, value)));
}

std::string advice_to_unset_permanently(const Machine& machine, const std::string& name) {
  return format_text("To make that permanent, delete {} from {}", name,
                     where_to_edit(machine.registry_value(kUsersVariables, name).has_value()));
}

void blame_variable(const DoctorCheckInputs& context, Finding& finding, const std::string& name) {
  blame(context, finding, name, context.machine.value_of(name), "", "remove that setting from");
}

void blame_part_of_variable(const DoctorCheckInputs& context, Finding& finding,
                            const std::string& name, const std::string& kept) {
  blame(context, finding, name, context.machine.value_of(name), kept,
        kept.empty() ? "remove that setting from" : "change it on");
}

void blame_path_entry(const DoctorCheckInputs& context, Finding& finding, const std::string& name,
                      const Path& folder) {
  if (const auto module = module_behind(context.machine, folder)) {
    finding.subjects.push_back(name);
    finding.evidence.push_back(format_text("The module {} put it on {}.", *module, name));
    finding.remedy =
        "Unload it, here and in your job's script:\n  module unload " + shell_word(*module);
    return;
  }
  Strings kept = words(context.machine.value_of(name),
                       name == "LD_PRELOAD" ? ": " : context.machine.entry_separator());
  std::erase_if(kept, [&](const std::string& entry) {
    return context.machine.same_file(context.machine.absolute(entry), folder);
  });
  blame(context, finding, name, folder.text(), join(kept, context.machine.entry_separator()),
        "remove that entry from");
}

}  // namespace gpuready
