#include "analysis/image/replay.h"

#include "analysis/image/demands.h"
#include "analysis/image/failed_installs.h"
#include "analysis/image/install_solver.h"
#include "analysis/project/project.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"
#include "model/catalog/known_packages.h"

namespace gpuready {
namespace {

class InstallReplay {
 public:
  InstallReplay(const BaseImage& base, const Version& python, const Frameworks& known,
                const ImageSolver& solver)
      : base_(base),
        known_(known),
        solver_(solver),
        result_{python},
        solving_(base, known, solver, result_) {}

  void take_base() {
    if (base_.kind == BaseImage::Kind::Unknown) {
      result_.is_complete = false;
      return result_.doubts.push_back(base_.doubt());
    }
    const Framework* framework = framework_named(known_, base_.framework);
    if (framework == nullptr) return;
    result_.frameworks.push_back(
        {.framework = framework,
         .package = framework->module(),
         .version = base_.version,
         .label = !base_.is_for_gpu                            ? "cpu"
                  : image_facts(*framework).flag("has_labels") ? cuda_label(base_.cuda)
                                                               : "",
         .origin = format_text("{} starts from {}.", base_.place, base_.name),
         .is_of_base = true,
         .doubt = base_.version.known()
                      ? ""
                      : format_text("It is not known which release {} has.", base_.name)});
    if (base_.version.known()) result_.versions[framework->module()] = base_.version;
    result_.has_unlisted = true;
    // The image was whole when it was made, so it has dependencies that suit its release.
    if (base_.version.known()) {
      const auto tested = framework->tested_versions(base_.version);
      for (const DependencyVersionLimit& each :
           framework->dependency_limits(base_.version, false)) {
        const auto found = tested.find(name_in(each.requirement));
        if (found != tested.end() && (found->first != "numpy" || found->second < Version{2}))
          result_.versions.insert(*found);
      }
    }
    for (const std::string& name : framework->info().companions) {
      if (const Version version = framework->companion_version(name, base_.version);
          version.known())
        result_.versions[name] = version;
    }
  }

  void take(ImageInstall install) {
    for (const auto list :
         {&ImageInstall::wanted, &ImageInstall::constraints, &ImageInstall::overrides})
      std::erase_if(install.*list, [&](const ProjectRequirement& each) {
        return !applies(each, {}, result_.python);
      });
    if (install.is_fallback && has_succeeded_) return;
    has_succeeded_ = false;
    if (install.kind == InstallKind::Removal) return remove(install);
    const auto [solved, is_whole, is_sure_to_succeed] = solving_.solve(install);
    has_succeeded_ = is_sure_to_succeed && (!install.is_conditional || install.only_may_fail);
    if (has_succeeded_) install.is_conditional = false;
    if (install.is_conditional && install.unread.empty()) {
      if (changes_no_framework(install, solved)) return;
      install.unread = install.place + " may or may not install its packages.";
    }
    if (install.source >= InstallSource::AlsoOther) result_.has_other_source = true;
    if (install.kind == InstallKind::Conda) result_.has_unlisted = true;
    if (!is_whole && !install.wanted.empty()) result_.is_complete = false;
    for (const Framework* each : known_) {
      if (each->info().trains) take_for(*each, install, solved);
    }
    for (const ProjectRequirement& each :
         install.is_locked && !is_whole ? install.constraints : std::vector<ProjectRequirement>()) {
      const auto is_twin = [&](const ProjectRequirement& other) {
        return other.requirement.name == each.requirement.name;
      };
      if (std::ranges::count_if(install.constraints, is_twin) == 1 &&
          framework_called(known_, each.requirement.name) == nullptr)
        result_.versions[each.requirement.name] =
            without_label(each.requirement.range).floor().value_or(Version());
    }
    if (!install.unread.empty()) {
      add_once(result_.doubts, install.unread);
      result_.is_complete = false;
    }
    for (const ProjectRequirement& each :
         install.is_conditional ? std::vector<ProjectRequirement>() : install.wanted)
      note_named(each, !is_whole);
    for (const SolvedPackage& each : solved ? solved->packages : std::vector<SolvedPackage>())
      result_.versions[each.name] = each.version;
  }

  ImagePackages finish() && { return std::move(result_); }

 private:
  const Catalog& catalog() const { return catalog_of(known_); }

  FrameworkInImage* installed(const Framework& framework) {
    return first_where(result_.frameworks,
                       [&](const FrameworkInImage& each) { return each.framework == &framework; });
  }

  bool changes_no_framework(const ImageInstall& install,
                            const std::optional<SolvedPackageSet>& solved) {
    return std::ranges::all_of(known_, [&](const Framework* each) {
      if (!each->info().trains) return true;
      const DemandOnFramework demand = demand_on(*each, install, known_);
      const FrameworkInImage* now = installed(*each);
      const SolvedPackage* answer = solved ? main_package_of(*each, *solved) : nullptr;
      const bool is_satisfied =
          answer != nullptr && now != nullptr && demand.label.empty() && !install.upgrades;
      return (demand.named == nullptr || (is_satisfied && demand.named->requirement.url.empty())) &&
             (answer == nullptr ? solved || demand.user == nullptr
                                : now != nullptr && now->version == answer->version) &&
             (now == nullptr || doubt_about(*each, install, demand, solved.has_value()).empty());
    });
  }

  void note_named(const ProjectRequirement& wanted, bool is_unsolved) {
    const std::string& name = wanted.requirement.name;
    const VersionRange range = without_label(wanted.requirement.range);
    if (!range.text().empty() || !result_.ranges.contains(name)) {
      result_.ranges[name] = range;
      result_.places[name] = wanted.place;
    }
    if (const auto had = result_.versions.find(name);
        had != result_.versions.end() && !range.allows(had->second))
      result_.versions.erase(had);
    const Version floor = range.floor().value_or(Version());
    if (is_unsolved && range.text().starts_with("==") &&
        (!contains(range.text(), "*") || floor.size() > 2))
      result_.versions[name] = floor;
  }

  void remove(const ImageInstall& install) {
    for (const ProjectRequirement& each : install.wanted) {
      const std::string& name = each.requirement.name;
      result_.versions.erase(name);
      result_.ranges.erase(name);
      std::erase_if(result_.frameworks,
                    [&](const FrameworkInImage& one) { return one.package == name; });
    }
  }

  // Why the tables cannot tell what that install does to the framework. Empty if they can.
  std::string doubt_about(const Framework& framework, const ImageInstall& install,
                          const DemandOnFramework& demand, bool is_solved) {
    if (demand.is_ambiguous)
      return format_text("The lock file of {} has several builds of {}.", install.place,
                         framework.title());
    if (!solving_.unsolved().empty()) return solving_.unsolved();
    if (demand.is_pinned() && !install.is_conditional) return {};
    if (!install.unread.empty()) return install.unread;
    const FrameworkInImage* now = installed(framework);
    const bool is_old =
        now != nullptr && now->version < image_facts(framework).version("suits_users_from");
    for (const ProjectRequirement& each :
         install.without_dependencies ? std::vector<ProjectRequirement>() : install.wanted) {
      const std::string& name = each.requirement.name;
      const bool is_companion = has(framework.info().companions, name);
      const bool is_there =
          result_.has_package(name) && !install.upgrades && each.requirement.range.text().empty();
      if ((is_solved && each.requirement.url.empty()) || is_there ||
          has(install.built_from_source, name) || has(framework.info().packages, name) ||
          each.is_of_conda)
        continue;
      const bool is_of_other = std::ranges::any_of(known_, [&](const Framework* one) {
        return one != &framework && one->info().trains &&
               (one->is_of_family(name) || has(one->info().packages, name));
      });
      const bool is_user = has(image_facts(framework).list("brought_by"), name);
      const bool is_known = is_companion
                                ? now == nullptr || demand.is_tied || install.upgrades
                                : leaves_frameworks_alone(catalog(), name) && !(is_user && is_old);
      if (is_known || is_of_other) continue;
      if (const auto why = install.unread_sources.find(name); why != install.unread_sources.end())
        return format_text("{} installs {}, which {}.", each.place, name, why->second);
      const bool index_would_tell =
          !solver_ &&
          (each.requirement.url.empty() || public_repository(catalog(), each.requirement.url));
      return format_text("{} installs {}, which may ask for another {}.{}", each.place,
                         name.empty() ? "a package from an address" : name, framework.title(),
                         index_would_tell ? " To find out, add --online." : "");
    }
    return {};
  }

  std::string label_for(const Framework& framework, const ImageInstall& install,
                        const DemandOnFramework& demand, const Version& version) const {
    if (!demand.label.empty() || !image_facts(framework).flag("has_labels")) return demand.label;
    const bool has_it =
        !solving_.releases_with(framework, VersionRange::from("==", version), install.build, false)
             .empty();
    const bool is_of_index =
        install.source == InstallSource::OnlyBuildIndex || install.kind == InstallKind::Conda ||
        (install.source == InstallSource::AlsoBuildIndex && has_it && !demand.is_in_lock);
    return is_of_index ? install.build : "";
  }

  void check_name(const Framework& framework, const ImageInstall& install,
                  const DemandOnFramework& demand) {
    const Requirement& named = demand.named->requirement;
    const auto removed = Requirement::parse(image_facts(framework).text("removed"));
    Finding finding{.subjects = {named.name},
                    .evidence = {format_text("{} installs {}.", demand.named->place, named.text())},
                    .framework = framework.info().name};
    const std::string index =
        build_index_of(catalog(), named.name, named.range.floor().value_or(Version()));
    const auto for_any_python = solving_.releases_with(framework, demand.range, "", false);
    if (removed && removed->name == named.name &&
        named.range.allows(removed->range.floor().value())) {
      finding.code = "package-removed";
      finding.summary =
          format_text("{}: {} always fails to install.", kBuildStops, removed->text());
      finding.remedy = format_text("Install {} instead.", framework.module());
    } else if (!index.empty() && install.source == InstallSource::Usual && named.url.empty() &&
               !install.is_locked && result_.doubts.empty() &&
               base_.kind != BaseImage::Kind::Framework) {
      finding.code = "release-unknown";
      finding.summary =
          format_text("{}: the default package index has no {}.", kBuildStops, named.text());
      finding.remedy = "Add this to that pip install:\n  --extra-index-url " + index;
    } else if (demand.is_pinned() && result_.python.known() && !for_any_python.empty() &&
               solving_.releases_with(framework, demand.range, "").empty()) {
      const Build build = framework.find_build(for_any_python.back(), {});
      // The tables may lack a wheel for a newer Python that only some index has.
      if (!build.is_in_tables || install.source > InstallSource::OnlyBuildIndex ||
          build.supports(result_.python))
        return;
      finding.code = "python-unsupported";
      finding.summary = format_text("{}: {} has no wheel for Python {}.", kBuildStops, build.name(),
                                    result_.python.text());
      finding.subjects.push_back(result_.python.text());
      finding.evidence.push_back(format_text("{}: FROM {}", base_.place, base_.name));
      finding.remedy = format_text("Start from Python {} to {}.", build.python_min.text(),
                                   build.python_max.text());
    }
    if (finding.code.empty()) return;
    if (install.failure_is_caught)
      return result_.may_stop.push_back(
          format_text("{} may fail, and the build would go on.", install.place));
    // It says more than uv's account of the same install.
    std::erase_if(result_.stops,
                  [&](const Finding& each) { return each.subjects == Strings{install.place}; });
    result_.stops.insert(result_.stops.begin(), std::move(finding));
  }

  void take_for(const Framework& framework, const ImageInstall& install,
                const std::optional<SolvedPackageSet>& solved) {
    const DemandOnFramework demand = demand_on(framework, install, known_);
    const SolvedPackage* answer = solved ? main_package_of(framework, *solved) : nullptr;
    const std::string doubt = doubt_about(framework, install, demand, solved.has_value());
    FrameworkInImage* now = installed(framework);
    const bool is_asked =
        answer != nullptr || demand.named != nullptr ||
        (!solved && (demand.user != nullptr || (demand.is_in_lock && now == nullptr)));
    const std::string package = demand.named != nullptr ? demand.named->requirement.name
                                : answer != nullptr     ? answer->name
                                : now != nullptr        ? now->package
                                                        : framework.module();
    const bool is_renewed =
        demand.named != nullptr && (install.upgrades || !demand.named->requirement.url.empty());
    const bool stays =
        now != nullptr &&
        (!is_asked ||
         (!is_renewed && now->package == package &&
          (demand.label.empty() || demand.label == now->label) &&
          (answer != nullptr ? answer->version == now->version
                             : !now->version.known() || demand.range.allows(now->version)) &&
          !(now->is_of_base && base_.is_nvidias_build && demand.is_pinned())));
    if (stays) {
      append(now->extras, demand.extras);
      const bool settles_doubt =
          demand.is_pinned() && now->version.known() && now->kind_is_sure && !now->is_this_or_none;
      if (now->doubt.empty() || settles_doubt) now->doubt = doubt;
      if (!install.unread.empty()) now->kind_is_sure = false;
      if (!doubt.empty()) now->is_this_or_none = false;
      return;
    }
    if (!is_asked) return;
    if (demand.named != nullptr && install.kind == InstallKind::Wheels && !install.is_conditional)
      check_name(framework, install, demand);
    const std::string only =
        !demand.label.empty() ? demand.label
        : install.source == InstallSource::OnlyBuildIndex || install.kind == InstallKind::Conda
            ? install.build
            : "";
    const auto listed = solving_.releases_with(
        framework, demand.range, image_facts(framework).flag("has_labels") ? only : "");
    const ProjectRequirement* cause = demand.named != nullptr ? demand.named : demand.user;
    FrameworkInImage next{
        .framework = &framework,
        .package = package,
        .version = answer != nullptr    ? answer->version
                   : !listed.empty()    ? listed.back()
                   : demand.is_pinned() ? demand.range.floor().value_or(Version())
                                        : Version(),
        .extras = now != nullptr && now->package == package ? now->extras : Strings(),
        .origin = format_text(
            "{} installs {}.", cause == nullptr ? install.place : cause->place,
            demand.named != nullptr ? cause->requirement.text() : "a package that depends on it"),
        .doubt = doubt};
    append(next.extras, demand.extras);
    next.label = label_for(framework, install, demand, next.version);
    weigh(install, demand, answer != nullptr, next);
    if (now != nullptr && now->package != package) {
      next.doubt = format_text("{} and {} overwrite each other's files.", now->package, package);
      next.kind_is_sure = false;
    }
    result_.versions[package] = next.version;
    // An installer replaces the companions that it is asked for, and leaves the others.
    for (const ProjectRequirement& each : install.wanted) {
      if (has(framework.info().companions, each.requirement.name))
        result_.versions.erase(each.requirement.name);
    }
    (now != nullptr ? *now : result_.frameworks.emplace_back()) = std::move(next);
  }

  void weigh(const ImageInstall& install, const DemandOnFramework& demand, bool is_solved,
             FrameworkInImage& next) const {
    const bool has_labels = image_facts(*next.framework).flag("has_labels");
    const bool is_own_build =
        demand.named != nullptr && !demand.named->requirement.url.empty() && demand.label.empty();
    // Where that CUDA has no build, conda quietly takes the one for the CPU.
    const bool is_open =
        install.kind == InstallKind::Conda
            ? !has_labels || install.build.empty() ||
                  solving_.releases_with(*next.framework, demand.range, install.build, false)
                      .empty()
        : install.source == InstallSource::OnlyOther
            ? !demand.is_pinned()
            : has_labels && demand.label.empty() && install.build.empty() && !demand.is_in_lock &&
                  (install.source == InstallSource::AlsoBuildIndex ||
                   install.source == InstallSource::OnlyBuildIndex);
    const bool may_have_been_there =
        !result_.doubts.empty() &&
        (!demand.is_pinned() || base_.kind == BaseImage::Kind::Unknown) && !install.upgrades &&
        next.label.empty();
    const bool may_not_come = !is_solved && demand.named == nullptr && demand.user == nullptr;
    next.kind_is_sure = !is_open && !is_own_build && !install.is_conditional &&
                        !demand.is_ambiguous && !may_have_been_there && install.unread.empty();
    if (!next.doubt.empty()) return;
    const std::string unknown = format_text("It is not known which build of {} {} installs.",
                                            next.framework->title(), install.place);
    if (may_have_been_there) {
      next.doubt = result_.doubts.front();
    } else if (is_open || is_own_build || !next.version.known() ||
               (may_not_come && !install.is_locked)) {
      next.doubt = unknown;
    } else if (!result_.python.known() && install.kind != InstallKind::Conda) {
      next.doubt = format_text("It is not known which Python {} installs into.", install.place);
      next.is_this_or_none = demand.is_pinned();
    }
  }

  const BaseImage& base_;
  const Frameworks& known_;
  const ImageSolver& solver_;
  ImagePackages result_;
  InstallSolver solving_;
  bool has_succeeded_ = false;  // the last install is sure to have
};

}  // namespace

ImagePackages replay_installs(const BaseImage& base, const ImageEnvironment& environment,
                              bool is_of_base, const Frameworks& known, const ImageSolver& solver) {
  InstallReplay replay(base, environment.python, known, solver);
  if (is_of_base) replay.take_base();
  for (const ImageInstall& each : environment.installs) replay.take(each);
  return std::move(replay).finish();
}

}  // namespace gpuready
