// Which frameworks a project trains with, and in which versions.
#include "analysis/project/project_tables.h"
#include "analysis/project/translation.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

bool is_package_of(const Framework& framework, const ProjectRequirement& wanted) {
  return has(framework.info().packages, wanted.requirement.name) && wanted.requirement.url.empty();
}

std::optional<Version> exact_version(const VersionRange& range) {
  return range.text().starts_with("==") || range.text().starts_with("~=") ? range.floor()
                                                                          : std::nullopt;
}

// An exact pin takes priority over a hint.
void narrow(FrameworkRequiredByProject& project_framework, const VersionRange& hint) {
  if (project_framework.versions.overlaps(hint) && !exact_version(project_framework.versions))
    project_framework.versions = project_framework.versions.narrowed_by(hint);
}

void narrow_by_related_pins(FrameworkRequiredByProject& project_framework,
                            ProjectManifest& manifest) {
  for (const CatalogRow& row : project_tables(project_framework.framework->catalog())["tie"]) {
    if (row.text("framework") != project_framework.framework->info().name) continue;
    for (std::vector<ProjectRequirement>* list : {&manifest.wanted, &manifest.constraints}) {
      const auto is_it = [&](const ProjectRequirement& each) {
        return each.requirement.name == row.text("package");
      };
      const ProjectRequirement* tied = first_where(*list, is_it);
      if (const auto version =
              tied == nullptr ? std::nullopt : exact_version(tied->requirement.range);
          version && row.range("versions").allows(*version)) {
        narrow(project_framework,
               !row.flag("follows") ? row.range("releases")
               : row.flag("is_part")
                   ? tied->requirement.range
                   : project_framework.framework->gpu_requirement(*version).range);
      }
      if (row.flag("is_part")) std::erase_if(*list, is_it);
    }
  }
}

void narrow_by_code(FrameworkRequiredByProject& project_framework,
                    const UserScriptAnalysis& program, Strings& changes) {
  for (const ScriptImportOrSetting& use : program.names) {
    const CatalogRow& row = *name_row(project_framework.framework->catalog(), use.name);
    const VersionRange releases = row.range("releases");
    if (!use.is_reached || row.text("framework") != project_framework.framework->info().name)
      continue;
    const VersionRange earlier = project_framework.versions;
    const Version newest = project_framework.framework->releases().back().series;
    if (releases.allows(newest) || !earlier.allows(newest)) continue;
    narrow(project_framework, releases);
    if (project_framework.versions.text() != earlier.text())
      changes.push_back(format_text("{} uses {}, so it gets {}{}.", use.place, use.name,
                                    project_framework.framework->module(), releases.text()));
  }
}

FrameworkRequiredByProject take_framework(const Framework& framework, ProjectManifest& manifest,
                                          const UserScriptAnalysis& program) {
  FrameworkRequiredByProject project_framework{&framework};
  const auto is_own = [&](const ProjectRequirement& each) {
    return is_package_of(framework, each);
  };
  const auto is_companion = [&](const ProjectRequirement& each) {
    return has(framework.info().companions, each.requirement.name) && each.requirement.url.empty();
  };
  for (const std::vector<ProjectRequirement>* list : {&manifest.wanted, &manifest.constraints}) {
    for (const ProjectRequirement& each : *list) {
      const Requirement& requirement = each.requirement;
      if (is_companion(each) && list == &manifest.wanted)
        project_framework.companions.push_back(each);
      // Of the versions that a lock file has for several Pythons, the last is the newest.
      if (!is_own(each)) continue;
      project_framework.versions = project_framework.versions.overlaps(requirement.range)
                                       ? project_framework.versions.narrowed_by(requirement.range)
                                       : requirement.range;
      if (contains(requirement.extra, "cuda13")) project_framework.cuda = {13};
      const Requirement usual = framework.package_for(
          requirement.range.floor().value_or(framework.releases().back().series));
      const bool has_other_extra = !requirement.extra.empty() && requirement.extra != usual.extra &&
                                   !project_framework.cuda.known();
      if (list == &manifest.wanted &&
          (has_other_extra ||
           (requirement.name != usual.name && requirement.name != framework.module()))) {
        manifest.changes.push_back(format_text(
            "{}: {} becomes {}, which can use the GPU here.", each.place, requirement.text(),
            Requirement{usual.name, requirement.range, "", has_other_extra ? usual.extra : ""}
                .text()));
      }
    }
  }
  for (const ProjectRequirement& each : project_framework.companions) {
    if (const auto releases = releases_with_companion(framework, each.requirement))
      narrow(project_framework, *releases);
  }
  for (std::vector<ProjectRequirement>* list : {&manifest.wanted, &manifest.constraints})
    std::erase_if(
        *list, [&](const ProjectRequirement& each) { return is_own(each) || is_companion(each); });
  narrow_by_related_pins(project_framework, manifest);
  narrow_by_code(project_framework, program, manifest.changes);
  return project_framework;
}

bool runs_models_with(const Framework& framework, const UserScriptAnalysis& program) {
  return std::ranges::any_of(program.names, [&](const ScriptImportOrSetting& use) {
    const CatalogRow& row = *name_row(framework.catalog(), use.name);
    return use.is_reached && row.flag("runs_models") &&
           row.text("framework") == framework.info().name;
  });
}

// Keeps a framework that only reads data for another. It stays as the project names it, with the
// limits that it needs in order to be imported.
void keep_helper(const Framework& framework, ProjectManifest& manifest,
                 const FrameworkRequiredByProject& project_framework) {
  const ProjectRequirement* named =
      first_where(manifest.wanted,
                  [&](const ProjectRequirement& each) { return is_package_of(framework, each); });
  const ProjectRequirement helper =
      named != nullptr ? *named
                       : manifest.wanted.emplace_back(ProjectRequirement{{framework.module()}});
  for (ProjectRequirement& each : manifest.wanted) {
    if (!is_package_of(framework, each)) continue;
    each.requirement.extra.clear();
    if (each.requirement.name.ends_with("-gpu")) each.requirement.name = framework.module();
  }
  manifest.changes.push_back(
      format_text("{} is assumed to only read data for {}, so it gets no CUDA of its own.",
                  framework.title(), project_framework.framework->title()));
  Builds builds = framework.published_builds({});
  std::erase_if(builds,
                [&](const Build& each) { return !helper.requirement.range.allows(each.version); });
  const bool is_open = !exact_version(helper.requirement.range);
  // Next to an old release, the installer takes a version of the same age.
  if (builds.empty() || (is_open && exact_version(project_framework.versions))) return;
  const Build& newest = builds.back();
  for (const DependencyVersionLimit& pin :
       framework.dependency_limits(newest.version, newest.platform.is_windows))
    manifest.constraints.push_back({Requirement::parse(pin.requirement).value()});
  const VersionRange pythons =
      VersionRange::from(">=", newest.python_min)
          .narrowed_by(VersionRange::from("<", {3, newest.python_max.minor_number() + 1}));
  if (manifest.python.overlaps(pythons)) manifest.python = manifest.python.narrowed_by(pythons);
}

}  // namespace

std::optional<VersionRange> releases_with_companion(const Framework& framework,
                                                    const Requirement& companion) {
  std::vector<Version> fitting;
  const Builds& all = framework.published_builds({});
  for (const Build& each : all) {
    const Version version = each.version.with_label("");
    if (companion.range.allows(framework.companion_version(companion.name, version)))
      fitting.push_back(version);
  }
  if (fitting.empty() || fitting.size() == all.size()) return std::nullopt;
  const VersionRange from =
      VersionRange::from(fitting.front() == fitting.back() ? "==" : ">=", fitting.front());
  return fitting.front() == fitting.back()
             ? from
             : from.narrowed_by(VersionRange::from("<=", fitting.back()));
}

std::vector<FrameworkRequiredByProject> take_frameworks(Project& project, const Frameworks& known) {
  ProjectManifest& manifest = project.manifest;
  const UserScriptAnalysis& program = project.program;
  const auto chosen = program.variables.find("KERAS_BACKEND");
  const std::string backend = chosen == program.variables.end() ? "" : chosen->second.value_or("");
  const auto is_named = [&](const Framework* framework) {
    return std::ranges::any_of(manifest.wanted, [&](const ProjectRequirement& each) {
      return is_package_of(*framework, each) ||
             has(framework->info().companions, each.requirement.name);
    });
  };
  const bool names_any = std::ranges::any_of(
      known, [&](const Framework* each) { return each->info().trains && is_named(each); });
  Frameworks used;
  for (const Framework* each : known) {
    const ScriptImportOrSetting* import = program.import_of(each->module());
    const NameUsedByCode* need = project.needs.import_of(each->module());
    const bool is_imported = (need != nullptr && (need->is_required || !names_any)) ||
                             (import != nullptr && import->is_certain);
    if (each->info().trains && (is_named(each) || is_imported || each->module() == backend))
      used.push_back(each);
  }
  const bool has_keras = std::ranges::any_of(manifest.wanted, [](const ProjectRequirement& each) {
    return each.requirement.name == "keras";
  });
  // A framework that only a test imports comes last.
  const auto is_reached = [&](const Framework* each) {
    const ScriptImportOrSetting* import = program.import_of(each->module());
    return each->info().trains && import != nullptr && import->is_reached;
  };
  for (const Framework* each : known) {
    const bool is_fallback =
        (has_keras && each->info().is_default) || program.import_of(each->module()) != nullptr;
    if (used.empty() && each->info().trains && is_fallback &&
        (is_reached(each) || std::ranges::none_of(known, is_reached)))
      used.push_back(each);
  }
  // A lock file also lists a framework that comes through another package.
  for (const Framework* each : used.empty() && manifest.is_locked ? known : Frameworks()) {
    const auto is_it = [&](const ProjectRequirement& one) { return is_package_of(*each, one); };
    if (each->info().trains && std::ranges::any_of(manifest.constraints, is_it))
      used.push_back(each);
  }
  // One that the code never imports stays an ordinary package. Another framework may bring it.
  const bool imports_any = std::ranges::any_of(used, is_reached);
  std::erase_if(used, [&](const Framework* each) {
    return imports_any && program.import_of(each->module()) == nullptr &&
           each->module() != backend && each->info().reads_data_for.empty() && !has_keras;
  });
  // A framework that brings its own CUDA is never only a helper: it has to match the other one.
  const auto only_helps = [&](const Framework* each) {
    return each->module() != backend && !each->info().brings_cuda &&
           !runs_models_with(*each, program) &&
           std::ranges::any_of(used, [&](const Framework* other) {
             const bool is_only_listed = program.import_of(each->module()) != nullptr &&
                                         program.import_of(other->module()) == nullptr;
             return has(each->info().reads_data_for, other->module()) && !is_only_listed;
           });
  };
  std::ranges::stable_sort(used, {}, [&](const Framework* each) {
    return std::tuple(only_helps(each), each->module() != backend,
                      each->info().reads_data_for.size());
  });
  std::vector<FrameworkRequiredByProject> frameworks;
  for (const Framework* each : used) {
    if (only_helps(each)) {
      keep_helper(*each, manifest, frameworks.at(0));
    } else {
      frameworks.push_back(take_framework(*each, manifest, program));
    }
  }
  return frameworks;
}

}  // namespace gpuready
