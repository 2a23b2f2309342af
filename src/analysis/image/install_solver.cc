#include "analysis/image/install_solver.h"

#include "analysis/image/demands.h"
#include "analysis/image/failed_installs.h"
#include "analysis/resolve/resolve.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

bool names(const ImageInstall& install, const std::string& package) {
  return std::ranges::any_of(install.wanted,
                             [&](const auto& each) { return each.requirement.name == package; });
}

// Anything that has to be compiled, or that comes from elsewhere, may fail.
bool has_only_wheels(const ImageInstall& install, const SolvedPackageSet& solved) {
  return install.unread.empty() && install.built_from_source.empty() &&
         install.source < InstallSource::AlsoOther && solved.with_unknown_needs.empty() &&
         std::ranges::all_of(install.wanted,
                             [](const auto& each) { return each.requirement.url.empty(); });
}

}  // namespace

std::vector<Version> InstallSolver::releases_with(const Framework& framework,
                                                  const VersionRange& range,
                                                  const std::string& label,
                                                  bool minds_python) const {
  std::vector<Version> versions;
  for (const Build& each : fitting_builds({.framework = &framework,
                           .versions = range,
                           .target = {.glibc = base_.glibc},
                           .python = minds_python ? result_.python : Version()})) {
    if (!label.starts_with("cu") || each.version.label() == label)
      add_once(versions, each.version.with_label(""));
  }
  return versions;
}

// A framework's own index has only the releases that were built for its CUDA.
bool InstallSolver::stops_at_index(const ImageInstall& install) {
  for (const Framework* each : known_) {
    const CatalogRow& facts = image_facts(*each);
    if (facts.text("all_labels_listed").empty()) continue;
    const DemandOnFramework demand = demand_on(*each, install, known_);
    const std::string label = !demand.label.empty()                             ? demand.label
                              : install.source == InstallSource::OnlyBuildIndex ? install.build
                                                                                : "";
    if (demand.named == nullptr || !demand.named->requirement.url.empty() || !demand.is_pinned() ||
        !label.starts_with("cu") || install.source > InstallSource::OnlyBuildIndex ||
        install.is_locked)
      continue;
    const auto releases = releases_with(*each, demand.range, "", false);
    const FrameworkInImage* now =
        first_where(result_.frameworks, [&](const auto& one) { return one.framework == each; });
    if (releases.empty() || !facts.range("all_labels_listed").allows(releases.back()) ||
        !releases_with(*each, demand.range, label, false).empty() ||
        (now != nullptr && demand.range.allows(now->version)))
      continue;
    Strings labels;
    for (const Build& build : each->builds_of(releases.back(), {})) {
      if (build.version.is_local()) add_once(labels, build.version.label());
    }
    const std::string fault =
        format_text("{} {} was never built for {}.", each->title(), releases.back().text(), label);
    if (!install.failure_stops_build() || base_.kind == BaseImage::Kind::Unknown) {
      unsolved_ = format_text("{} may fail: {}", install.place, fault);
      return add_once(result_.doubts, unsolved_), true;
    }
    result_.stops.push_back(
        {.code = "release-unknown",
         .summary = format_text("{}: {}", kBuildStops, fault),
         .subjects = {demand.named->requirement.name},
         .evidence = {format_text("{} installs {}.", demand.named->place,
                                  demand.named->requirement.text())},
         .remedy = format_text("Take it from the index for one of these: {}.", join(labels, ", ")),
         .framework = each->info().name});
    return true;
  }
  return false;
}

void InstallSolver::doubt_build_index(const ImageInstall& install) {
  const ProjectRequirement* other = first_where(install.wanted, [&](const auto& each) {
    const std::string& name = each.requirement.name;
    return each.requirement.url.empty() && !result_.has_package(name) &&
           !name.starts_with("nvidia-") && !is_in_image_list(catalog(), "on_build_index", name);
  });
  if (install.lacks_usual_index && other != nullptr)
    result_.may_stop.push_back(
        format_text("{} asks only a framework's own index, which may lack {}.", install.place,
                    other->requirement.name));
}

void InstallSolver::note_unbuilt(const ImageInstall& install, const SolvedPackageSet& solved) {
  for (const std::string& name : solved.with_unknown_needs) {
    const auto comes_with_it = [&](const Framework* each) {
      return has(image_facts(*each).list("brought_by"), name);
    };
    if (std::ranges::any_of(known_, comes_with_it))
      result_.unbuilt_users.push_back(
          format_text("{} installs {}, and only its build tells which framework it brings.",
                      install.place, name));
  }
}

ImageSolverQuestion InstallSolver::question_for(const ImageInstall& install) const {
  ImageSolverQuestion question{
      .left_out = install.built_from_source, .python = result_.python, .glibc = base_.glibc};
  for (const std::string& name : from_elsewhere_) {
    if (!name.empty() && !names(install, name)) add_once(question.left_out, name);
  }
  std::erase(question.left_out, "");
  for (const auto& [from, to] : {std::pair(&install.wanted, &question.requirements),
                                 {&install.constraints, &question.constraints},
                                 {&install.overrides, &question.overrides}}) {
    for (const ProjectRequirement& each : *from) {
      const Requirement& one = each.requirement;
      if (one.name.empty()) continue;
      if (!one.url.empty()) {
        add_once(question.left_out, one.name);
      } else if (from != &install.constraints ||
                 std::ranges::count(*from, one.name, [](const auto& other) {
                   return other.requirement.name;
                 }) == 1) {
        to->push_back(Requirement{one.name, without_label(one.range), "",
                                  from == &install.constraints ? "" : one.extra}
                          .text());
      }
    }
  }
  for (const auto& [name, version] : result_.versions) {
    if (version.known() && !(install.upgrades && names(install, name)))
      question.installed.push_back({name, version});
  }
  for (const Framework* each : known_) {
    const bool is_there = result_.versions.contains(each->module()) && !install.upgrades;
    if (install.source != InstallSource::OnlyBuildIndex || !image_facts(*each).flag("has_labels") ||
        is_there)
      continue;
    const auto all = releases_with(*each, {}, install.build);
    if (all.empty() || demand_on(*each, install, known_).is_pinned()) continue;
    question.constraints.push_back(format_text("{}<={}", each->module(), all.back().text()));
    for (const std::string& name : each->info().companions) {
      if (const Version newest = each->companion_version(name, all.back()); newest.known())
        question.constraints.push_back(format_text("{}<={}", name, newest.text()));
    }
  }
  return question;
}

std::optional<SolvedPackageSet> InstallSolver::ask(const ImageInstall& install) {
  ImageSolverQuestion question = question_for(install);
  if (question.requirements.empty()) return SolvedPackageSet();
  auto answer = solver_(question);
  // The other sources, which are not asked, may have what the usual index lacks.
  constexpr int kMostAttempts = 16;
  for (int attempt = 0; !answer && attempt < kMostAttempts; ++attempt) {
    const std::string name = package_from_other_source(answer.error().message);
    const Framework* absent = framework_called(known_, name);
    if (name.empty() || (absent != nullptr && absent->info().trains) ||
        has(question.left_out, name) ||
        (install.source == InstallSource::Usual && !has(from_elsewhere_, name)))
      break;
    question.left_out.push_back(name);
    answer = solver_(question);
  }
  if (answer) return std::move(*answer);
  const std::string& reasoning = answer.error().message;
  const bool knows_all_installed = result_.doubts.empty() && !result_.has_unlisted &&
                                   from_elsewhere_.empty() && install.unread.empty();
  auto failure =
      answer.error().cause == Error::CauseForCallers::NoVersionFits
          ? certain_failure(catalog(), install, reasoning, result_.python, knows_all_installed)
          : std::nullopt;
  question.is_lenient = true;
  // An index that is out of order lacks everything.
  const ImageSolverQuestion simplest{.requirements = {"pip"}, .python = result_.python};
  if (failure && !solver_(question) && (failure->code != "release-unknown" || solver_(simplest))) {
    result_.stops.push_back(std::move(*failure));
  } else if (!install.is_locked) {
    unsolved_ =
        format_text("uv found no versions for {}. {}", install.place, reasoning.substr(0, 300));
    add_once(result_.doubts, unsolved_);
    for (FrameworkInImage& each : result_.frameworks) {
      each.doubt = unsolved_;
      each.is_this_or_none = false;
    }
  }
  return std::nullopt;
}

// Where the image's Python is not known, it is still one that its framework has a wheel for.
bool InstallSolver::keeps_frameworks(const ImageInstall& install) const {
  if (result_.frameworks.empty() || !result_.frameworks.front().version.known()) return false;
  const FrameworkInImage& first = result_.frameworks.front();
  ImageSolverQuestion question = question_for(install);
  question.python = first.framework->find_build(first.version, {}).python_max;
  const auto answer =
      question.python.known() && !question.requirements.empty() ? solver_(question) : bad_input("");
  return answer && std::ranges::all_of(known_, [&](const Framework* each) {
           const SolvedPackage* package =
               each->info().trains ? main_package_of(*each, *answer) : nullptr;
           return package == nullptr ||
                  std::ranges::any_of(result_.frameworks, [&](const FrameworkInImage& one) {
                    return one.package == package->name && one.version == package->version;
                  });
         });
}

SolvedImageInstall InstallSolver::solve(const ImageInstall& install) {
  // A private index may have private names, so the public one is not asked in its place.
  const bool can_ask = install.kind == InstallKind::Wheels && !stops_at_index(install) && solver_ &&
                       !install.without_dependencies &&
                       install.source != InstallSource::OnlyOther && !install.wanted.empty();
  SolvedImageInstall outcome;
  if (can_ask && result_.python.known()) outcome.solved = ask(install);
  if (outcome.solved) {
    outcome.is_whole = true;
    outcome.is_sure_to_succeed = has_only_wheels(install, *outcome.solved);
    note_unbuilt(install, *outcome.solved);
  }
  if (can_ask && !result_.python.known() && keeps_frameworks(install)) outcome.solved.emplace();
  append(from_elsewhere_, install.built_from_source);
  for (const ProjectRequirement& each : install.wanted) {
    if (!each.requirement.url.empty() && framework_called(known_, each.requirement.name) == nullptr)
      from_elsewhere_.push_back(each.requirement.name);
  }
  doubt_build_index(install);
  return outcome;
}

}  // namespace gpuready
