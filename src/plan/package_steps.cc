#include "plan/package_steps.h"

#include "base/format.h"
#include "base/lists.h"
#include "base/quoting.h"
#include "diagnose/advice.h"
#include "knowledge/cuda.h"
#include "plan/installer.h"
#include "python/demands.h"

namespace gpuready {
namespace {

// Keeps each wish within what the packages that stay demand of it.
Result<std::vector<Requirement>> reconcile(const Machine& machine, const Python& python,
                                           const Needs* needs, const PackageCure& cure) {
  std::vector<Requirement> wishes = cure.install;
  const auto wish_for = [&](const std::string& name) {
    return first_where(wishes, [&](const Requirement& each) { return each.name == name; });
  };
  for (const Demand& demand : all_demands(machine, python)) {
    if (!demand.is_met() || has(cure.remove, demand.by.name) || wish_for(demand.by.name) != nullptr)
      continue;
    Requirement* wish = wish_for(demand.requirement.name);
    const bool removed = wish == nullptr && has(cure.remove, demand.requirement.name);
    if (removed || (wish != nullptr && !wish->range.overlaps(demand.requirement.range))) {
      return bad_input(
          phrase("{}, and the repair needs {}. Changing that would break {}, so it was left alone.",
                 demand.text(), removed ? "it gone" : wish->text(), demand.by.name),
          "Give TensorFlow an environment of its own:\n" +
              new_environment_command(needs == nullptr ? Version() : needs->version));
    }
    const bool is_pinned = wish != nullptr && wish->range.text().starts_with("==") &&
                           !wish->range.text().ends_with("*");
    if (wish != nullptr && !is_pinned)
      wish->range = wish->range.narrowed_by(demand.requirement.range);
  }
  return wishes;
}

Result<Step> step_for(const Machine& machine, const Python& python, const PackageCure& cure,
                      bool by_conda, const InstallerWishes& installers) {
  const auto installer =
      (by_conda ? Installer::for_conda : Installer::for_wheels)(machine, python, installers);
  if (!installer) return failure_of(installer);
  PackageChange change{by_conda, {}, cure.remove, cure.reinstall, cure.with_dependencies};
  int megabytes = 0;
  for (const Requirement& each : cure.install) {
    change.install.push_back(each.text());
    megabytes += each.url.empty() ? megabytes_of(each) : 0;
  }
  // The command line below it has them all.
  std::string summary =
      phrase("{} {}", cure.reinstall ? "Reinstall" : "Install", in_words(change.install));
  if (!cure.remove.empty()) summary += phrase(", in place of {}", in_words(cure.remove));
  if (installers.find_links.empty() && megabytes != 0)
    summary += phrase(" (downloads roughly {}, unless cached)", size_in_words(megabytes));
  const Command command = installer->install(
      change.install,
      {cure.with_dependencies, cure.reinstall, cure.reinstall && cure.remove.empty()});
  return Step{summary, change, command.argv};
}

}  // namespace

int megabytes_of(const Requirement& requirement) {
  constexpr int kFramework = 600;
  constexpr int kAllOfCuda = 2200;
  constexpr int kOrdinaryPackage = 20;
  const std::string& name = requirement.name;
  for (const CudaLibrary& library : cuda_libraries()) {
    if (name.starts_with(library.wheel)) return library.megabytes;
  }
  if (name != "tensorflow" && !name.starts_with("tensorflow-gpu") && name != "tensorflow-cpu")
    return kOrdinaryPackage;
  return kFramework + (requirement.extra.empty() ? 0 : kAllOfCuda);
}

std::string size_in_words(int megabytes) {
  return megabytes < 1000 ? phrase("{} MB", megabytes) : phrase("{:.1f} GB", megabytes / 1000.0);
}

std::optional<std::string> source_of(const Machine& machine, const Package& package) {
  const std::string origin = machine.text(package.record / "direct_url.json");
  if (installer_of(machine, package) == "conda") return "";
  if (origin.empty())
    return package.version.is_local() ? std::nullopt : std::optional<std::string>("");
  const std::string_view url = before(after(after(origin, "\"url\""), "\""), "\"");
  if (!contains(origin, "archive_info")) return std::nullopt;
  const auto file = path_of_url(url, machine.host().path_flavour);
  const bool gone = file && !machine.is_file(*file);
  return gone ? std::nullopt : std::optional<std::string>(url);
}

Result<Steps> package_steps(const Machine& machine, const Python& python, const Needs* needs,
                            const PackageCure& cure, const InstallerWishes& installers) {
  const auto wishes = reconcile(machine, python, needs, cure);
  if (!wishes) return failure_of(wishes);
  Strings touched = cure.remove;
  for (const Requirement& wish : *wishes) touched.push_back(wish.name);
  for (const std::string& name : touched) {
    const auto package = find_package(python, name);
    const auto source = package ? source_of(machine, *package) : "";
    // Outside a venv pip would take it from its folder, where the journal keeps no watch.
    if (package && package->site() != python.own_site.normal() &&
        (python.kind != Python::Kind::Venv || has(cure.remove, name))) {
      Strings argv = {python.executable.text(), "-m", "pip", "install", "--user"};
      for (const Requirement& wish : *wishes) argv.push_back(wish.text());
      const std::string removal =
          cure.remove.empty()
              ? ""
              : "\n  " + machine.line({python.executable.text(), "-m", "pip", "uninstall"}) + " " +
                    machine.line(cure.remove);
      return bad_input(phrase("{} is in {}, outside this environment, so it was left alone.", name,
                              machine.show(package->site())),
                       python.kind == Python::Kind::Venv
                           ? "Change it with the Python that owns that folder."
                           : "To change it yourself:" + removal + "\n  " + machine.line(argv));
    }
    // A reinstall from the index would swap a user's own build for the official one.
    if (package && (!source || (cure.reinstall && !source->empty()))) {
      return bad_input(phrase("{} {} did not come from a package index, so replacing it could not "
                              "be undone. It was left alone.",
                              name, package->version.text()),
                       "Reinstall it yourself, from where you got it.");
    }
  }
  Steps steps;
  for (const bool by_conda : {true, false}) {
    PackageCure part = cure;
    part.install = *wishes;
    std::erase_if(part.install, [&](const Requirement& wish) {
      const auto package = find_package(python, wish.name);
      const bool is_framework = needs != nullptr && wish.name.starts_with(needs->module);
      return by_conda != (package ? installer_of(machine, *package) == "conda"
                                  : is_framework && needs->installed_by_conda);
    });
    if (part.install.empty()) continue;
    if (!steps.empty()) part.remove.clear();
    auto step = step_for(machine, python, part, by_conda, installers);
    if (!step) return failure_of(step);
    steps.push_back(std::move(*step));
  }
  return steps;
}

Strings unmet_requirements(const Machine& machine, const Python& python) {
  Strings unmet;
  for (const Demand& demand : all_demands(machine, python)) {
    if (!demand.is_met()) unmet.push_back(demand.text());
  }
  return unmet;
}

std::optional<std::string> manifest_advice(const Machine& machine, const Python& python,
                                           const PackageCure& cure) {
  const Path project = python.prefix.parent();
  const std::string prefix = python.prefix.with_slashes();
  const bool poetry = machine.is_file(project / "poetry.lock") ||
                      (contains(prefix, "/virtualenvs/") && contains(prefix, "/pypoetry/"));
  const std::string tool = contains(prefix, "/.pixi/envs/")       ? "pixi"
                           : machine.is_file(project / "uv.lock") ? "uv"
                           : poetry                               ? "poetry"
                                                                  : "";
  if (tool.empty() || (cure.reinstall && cure.remove.empty())) return std::nullopt;
  const std::string options = tool == "pixi" ? " --pypi" : "";
  Strings requirements;
  std::string entries;
  for (const Requirement& each : cure.install) {
    requirements.push_back(each.text());
    const std::string range = each.range.text().empty() ? "*" : each.range.text();
    entries += tool == "uv" ? phrase("\n  \"{}\",", each.text())
                            : phrase("\n  {} = \"{}\"", each.name, range);
  }
  const std::string removal =
      cure.remove.empty() ? ""
                          : phrase("\n  {} remove{} {}", tool, options, machine.line(cure.remove));
  return phrase(
      "This is a {} project, and its next sync would take the change back. Add to its "
      "dependencies:{}\nor run:{}\n  {} add{} {}",
      tool, entries, removal, tool, options, machine.line(requirements));
}

}  // namespace gpuready
