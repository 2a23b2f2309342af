// The remedies that several checks share. Each is lines of text; commands are indented.
#pragma once

#include "analysis/diagnose/check_context.h"
#include "model/findings/report.h"

namespace gpuready {

// "gpuready fix", with the --python that the user gave.
std::string own_command(const Python& python, std::string_view command);

// Why gpuready leaves this environment alone, if it does.
std::optional<std::string> reason_not_to_change(const Machine& machine, const Python& python);

// Attaches the fix and its remedy text to the finding. `effect` completes "gpuready fix ...". If
// `gpuready fix` would refuse the fix, the remedy says why instead.
void offer(const DoctorCheckInputs& context, Finding& finding, Fix fix, std::string effect);
Fix fix_by_installing(std::vector<Requirement> requirements);
// "installs numpy<2"
std::string effect_of(const PackageFix& packages);
std::string effect_of_hook(const DoctorCheckInputs& context);

// The installer's command line for this Python: "uv pip install ...".
std::string install_command(const DoctorCheckInputs& context, const std::string& requirement);
// The command that makes a new environment holding that release, or the newest.
std::string new_environment_command(const Framework& framework, const Version& release = {});
// The same, as a remedy for a framework that cannot share its environment.
std::string advice_for_own_environment(const Framework& framework, const Version& release = {});

// The command, with sudo unless the user is root.
std::string as_root(const Machine& machine, const std::string& command);
// "On Debian and Ubuntu:" and the command, or the same for dnf where the machine has that.
std::string advice_to_install(const Catalog& catalog, const Machine& machine,
                              const std::string& for_apt, const std::string& for_dnf);
// The command, with sudo only if the user cannot write to the file's folder.
std::string as_owner_of(const Machine& machine, const Path& file, const std::string& command);

// How to get a driver of version `at_least` or newer on this machine. `capability` is the GPU's, if
// known.
std::string driver_advice(const DoctorCheckInputs& context, const Version& at_least,
                          std::optional<int> capability);

// The command that sets a variable in the user's shell. An empty value unsets it.
std::string assignment(const Machine& machine, const std::string& name, const std::string& value);
// The command that gives a file another name in its folder, and overwrites nothing.
std::string rename_command(const Machine& machine, const Path& file, const std::string& name);
// How to take a variable out of Windows's registry.
std::string advice_to_unset_permanently(const Machine& machine, const std::string& name);

// Each adds the variable to the subjects, says where it was set, and writes the remedy.
void blame_variable(const DoctorCheckInputs& context, Finding& finding, const std::string& name);
// The same, where the variable should keep a part of its value.
void blame_part_of_variable(const DoctorCheckInputs& context, Finding& finding,
                            const std::string& name, const std::string& kept);
void blame_path_entry(const DoctorCheckInputs& context, Finding& finding, const std::string& name,
                      const Path& folder);

}  // namespace gpuready
