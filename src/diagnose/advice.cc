#include "diagnose/advice.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/quoting.h"
#include "hook/hook.h"

namespace gpuready {

std::string rename_command(const Machine& machine, const Path& file, const std::string& name) {
  return machine.line(machine.shell() == Shell::Posix
                          ? Strings{"mv", "-i", file.text(), (file.parent() / name).text()}
                          : Strings{"ren", file.text(), name});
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
  if (scene.machine.host().assumed_gpu)
    return phrase("The machine that runs this needs {}.", wanted);
  if (scene.machine.is_windows())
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

}  // namespace gpuready
