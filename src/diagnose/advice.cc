#include "diagnose/advice.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/quoting.h"
#include "diagnose/cluster.h"
#include "diagnose/variable_origin.h"
#include "hook/hook.h"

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
    finding.evidence.push_back(
        phrase("Windows's settings do not give {} that value: it comes from this terminal.", name));
    return;
  }
  finding.evidence.push_back(phrase("{} is stored in Windows's settings.", name));
  const bool is_users =
      contains(lower(machine.registry_value(kUsersVariables, name).value_or("")), lower(culprit));
  finding.remedy +=
      "\n" + (is_whole_value ? advice_to_forget(machine, name)
                             : phrase("To make that last, take {} out of {} in {}",
                                      printable(culprit), name, where_to_edit(is_users)));
}

// Where no terminal of the user's starts the Python.
void blame_launcher(const Scene& scene, Finding& finding, const std::string& name,
                    const std::string& kept, const std::optional<VariableOrigin>& origin) {
  const Launcher& launcher = scene.machine.host().launcher;
  const std::string change = kept.empty() ? "without " + name : phrase("with {}={}", name, kept);
  if (has(launcher.set_by_cells, name)) {
    finding.evidence.push_back(
        phrase("{} was set in this notebook, by a cell or an import.", name));
    finding.remedy = "Take that out of the cell, and restart the kernel.";
    return;
  }
  finding.remedy = launcher.kind == Launcher::Kind::Process
                       ? phrase("Start the program again {}.", change)
                       : phrase("Start Jupyter again {}.", change);
  if (!origin) return;
  const std::string file = scene.show(origin->file);
  finding.evidence.push_back(phrase("{} is set in {}, line {}.", name, file, origin->line));
  finding.remedy =
      origin->file == launcher.kernel_file
          ? phrase("Edit line {} of {}, so that the kernel starts {}. Then restart it.",
                   origin->line, file, change)
          : phrase("Edit line {} of {}. {}", origin->line, file, finding.remedy);
}

void blame(const Scene& scene, Finding& finding, const std::string& name,
           const std::string& culprit, const std::string& kept, std::string_view edit) {
  finding.subjects.push_back(name);
  const auto origin = find_variable_origin(scene, name, culprit);
  if (scene.machine.host().launcher.kind != Launcher::Kind::Terminal)
    return blame_launcher(scene, finding, name, kept, origin);
  finding.remedy = "Run this in the terminal where you start Python:\n  " +
                   assignment(scene.machine, name, kept);
  if (!origin && scene.system.is_windows)
    return blame_registry(scene.machine, finding, name, culprit, kept.empty());
  if (origin) {
    const std::string place = phrase("{}, line {}", scene.show(origin->file), origin->line);
    finding.evidence.push_back(phrase("{} is set in {}.", name, place));
    // conda keeps all of an environment's variables on one line.
    finding.remedy += origin->file.name() == "state"
                          ? "\nTo make that last:\n  conda env config vars unset " + name
                          : phrase("\nTo make that last, {} line {} of {}.", edit, origin->line,
                                   scene.show(origin->file));
  } else {
    finding.evidence.push_back(
        phrase("No start-up file gives {} that value: it comes from this terminal.", name));
  }
}

}  // namespace

std::string assignment(const Machine& machine, const std::string& name, const std::string& value) {
  if (machine.shell() == Shell::Cmd) return phrase("set \"{}={}\"", name, value);
  if (machine.shell() == Shell::PowerShell)
    return phrase("$env:{} = {}", name, value.empty() ? "$null" : powershell_literal(value));
  const bool fish = machine.value_of("SHELL").ends_with("fish");
  if (value.empty()) return (fish ? "set -e " : "unset ") + name;
  return phrase(fmt::runtime(fish ? "set -gx {} {}" : "export {}={}"), name,
                shell_word(machine.for_posix_shell(name, value)));
}

std::string rename_command(const Machine& machine, const Path& file, const std::string& name) {
  return machine.line(machine.shell() == Shell::Posix
                          ? Strings{"mv", "-i", file.text(), (file.parent() / name).text()}
                          : Strings{"ren", file.text(), name});
}

std::string advice_to_forget(const Machine& machine, const std::string& name) {
  return phrase("To make that last, delete {} from {}", name,
                where_to_edit(machine.registry_value(kUsersVariables, name).has_value()));
}

std::string own_command(const Python& python, std::string_view command) {
  Strings options;
  if (python.named_by_user) options = {"--python", python.place().text()};
  if (!python.target.empty() && (command.starts_with("fix") || command == "doctor"))
    append(options, {"--target", python.target});
  return phrase("gpuready {}{}{}", command, options.empty() ? "" : " ",
                shell_line(options, python.shell));
}

std::optional<std::string> reason_not_to_change(const Machine& machine, const Python& python) {
  if (python.externally_managed) return "This Python belongs to your system's package manager";
  if (machine.may(Access::Write, python.own_site) && machine.may(Access::Write, python.root())) {
    return std::nullopt;
  }
  return phrase("You may not write to {}", machine.show(python.place()));
}

void offer(const Scene& scene, Finding& finding, Cure cure, const std::string& effect) {
  const Python& python = *scene.python;
  if (const auto reason = reason_not_to_change(scene.machine, python)) {
    const bool variables_suffice = !cure.downloads() && cure.links.empty() && !cure.drop_hook;
    finding.remedy = variables_suffice ? phrase(
                                             "{}, so start your program with the right variables "
                                             "instead:\n  {} -- python YOUR_SCRIPT.py",
                                             *reason, own_command(python, "run"))
                                       : phrase("{}, so make an environment of your own:\n{}",
                                                *reason, new_environment_command());
  } else {
    const char* command = finding.severity == Severity::Error ? "fix" : "fix --warnings";
    finding.remedy = phrase("{}    ({})", own_command(python, command), effect);
  }
  if (cure.uses_hook() && !cure.drop_hook && !scene.machine.value_of(kHookOffSwitch).empty()) {
    finding.remedy = phrase("{} switches gpuready's repair off. First:\n  {}\n{}", kHookOffSwitch,
                            assignment(scene.machine, kHookOffSwitch, ""), finding.remedy);
  }
  finding.cure = std::move(cure);
}

Cure cure_by_installing(std::vector<Requirement> requirements) {
  return {.packages = PackageCure{.install = std::move(requirements)}};
}

std::string effect_of(const PackageCure& packages) {
  Strings names;
  for (const Requirement& each : packages.install) {
    names.push_back(packages.install.size() > 2 ? each.name : each.text());
  }
  const std::string removal =
      packages.remove.empty() ? "" : phrase("removes {}, and ", in_words(packages.remove));
  return phrase("{}{} {}", removal, packages.reinstall ? "reinstalls" : "installs",
                in_words(names));
}

std::string effect_of_hook(const Scene& scene) {
  return phrase("adds 2 small files to {}; gpuready undo removes them",
                scene.show(scene.python->root()));
}

std::string install_command(const Scene& scene, const std::string& requirement) {
  const std::string python = scene.python->executable.text();
  const bool has_pip = find_package(*scene.python, "pip").has_value();
  if (!has_pip && scene.python->made_by_uv) {
    return scene.machine.line({"uv", "pip", "install", "--python", python, requirement});
  }
  const std::string bootstrap =
      has_pip ? ""
              : scene.machine.line({python, "-m", "ensurepip"}) +
                    (scene.machine.shell() == Shell::PowerShell ? "; " : " && ");
  return bootstrap + scene.machine.line({python, "-m", "pip", "install", requirement});
}

std::string new_environment_command(const Version& release) {
  return phrase("  gpuready setup {}--env tf-new",
                release.known() ? release.first(2).text() + " " : "");
}

std::string as_root(const Scene& scene, const std::string& command) {
  return scene.machine.host().is_root ? command : "sudo " + command;
}

std::string driver_advice(const Scene& scene, const Version& minimum,
                          std::optional<int> capability) {
  const Version last = capability ? architecture_of(*capability).last_driver : Version();
  const std::string wanted =
      last.known()
          ? phrase("NVIDIA's driver from branch {}, the last that supports this GPU", last.text())
      : minimum.known() ? phrase("NVIDIA's driver {} or newer", minimum.text())
                        : "NVIDIA's driver";
  if (scene.system.is_windows)
    return phrase("Install {}, from https://www.nvidia.com/drivers, and restart.", wanted);
  if (scene.system.wsl != 0) {
    return phrase(
        "On Windows, install {}, from https://www.nvidia.com/drivers\n"
        "Then run this in PowerShell. Install no driver inside WSL.\n  wsl --shutdown",
        wanted);
  }
  if (scene.system.container) {
    return phrase(
        "On the host, install {}, and restart the container. Install no driver inside it.", wanted);
  }
  const Distribution distribution = read_distribution(scene.machine);
  // A distribution's default is right only for a first driver for a current card.
  const std::string command =
      last.known() ? replace_all(distribution.driver_branch, "{}", last.text())
      : scene.system.kernel_module.known() && distribution.driver_branch.empty()
          ? ""
          : distribution.driver;
  if (command.empty()) {
    return phrase(
        "As root, install {}, then reboot. Your distribution or https://www.nvidia.com/drivers has "
        "it.",
        wanted);
  }
  return phrase("Install {}, then reboot. This needs root:\n  {}{}{}", wanted,
                as_root(scene, command), distribution.driver_note.empty() ? "" : "\n",
                distribution.driver_note);
}

void blame_variable(const Scene& scene, Finding& finding, const std::string& name) {
  blame(scene, finding, name, scene.machine.value_of(name), "", "take that setting out of");
}

void blame_path_entry(const Scene& scene, Finding& finding, const std::string& name,
                      const Path& folder) {
  if (const auto module = module_behind(scene.machine, folder)) {
    finding.subjects.push_back(name);
    finding.evidence.push_back(phrase("The module {} put it on {}.", *module, name));
    finding.remedy =
        "Unload it, here and in your job's script:\n  module unload " + shell_word(*module);
    return;
  }
  Strings kept = words(scene.machine.value_of(name),
                       name == "LD_PRELOAD" ? ": " : scene.machine.entry_separator());
  std::erase_if(kept, [&](const std::string& entry) {
    return scene.machine.same_file(scene.machine.absolute(entry), folder);
  });
  blame(scene, finding, name, folder.text(), join(kept, scene.machine.entry_separator()),
        "take that entry out of");
}

}  // namespace gpuready
