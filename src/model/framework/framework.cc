#include "model/framework/framework.h"

#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"
#include "model/catalog/known_packages.h"

namespace gpuready {

std::string Build::name() const { return framework->title() + " " + version.text(); }

bool Build::is_second_best_for(int capability) const {
  return second_best_for && second_best_for->allows(capability_version(capability));
}

const Builds& Framework::releases() const {
  static const Builds none;
  return none;
}

std::vector<Requirement> Framework::shared_requirements(const Build& build) const {
  const auto from = [](const char* name, const Version& oldest) {
    return Requirement{name,
                       VersionRange::from(">=", oldest)
                           .narrowed_by(VersionRange::from("<", {oldest.major_number() + 1}))};
  };
  return {from("cuda", build.cuda), from("cudnn", build.cudnn)};
}

Build Framework::find_build(const Version& version, WheelPlatform platform) const {
  Build build = release_of(version);
  build.version = version;
  build.platform = platform;
  build.has_gpu_support = !platform.is_arm && (!platform.is_windows || serves_windows(version));
  build.is_in_tables = build.series == version.first(2);
  return build;
}

bool Framework::has_gpu_support(const WheelName& wheel) const {
  return wheel.package == package_for(wheel.version).name;
}

std::string Framework::spec_for(const std::string& version) const {
  return (info().is_default ? "" : module() + " ") + (version.empty() ? "" : version + " ");
}

bool Framework::needs_numpy_1(const Version& version, bool for_windows) const {
  return version.first(3) < first_version_for_numpy_2(catalog(), module(), for_windows);
}

std::vector<DependencyVersionLimit> Framework::dependency_limits(const Version& version,
                                                                 bool for_windows) const {
  std::vector<DependencyVersionLimit> limits = own_limits(version);
  const auto limits_numpy = [](const DependencyVersionLimit& each) {
    return each.requirement.starts_with("numpy<");
  };
  // Two numbers mean the last patch of that series.
  const Version exact =
      version.size() > 2 ? version : Version{version.major_number(), version.minor_number(), 99};
  if (!needs_numpy_1(exact, for_windows) || std::ranges::any_of(limits, limits_numpy))
    return limits;
  std::erase_if(limits,
                [](const DependencyVersionLimit& each) { return each.requirement == "numpy"; });
  limits.insert(limits.begin(), {"numpy<2", kCompiledForNumpy1});
  return limits;
}

bool Framework::is_of_family(const std::string& package) const {
  return std::ranges::any_of(info().family,
                             [&](const std::string& start) { return package.starts_with(start); });
}

std::vector<InstalledPackage> Framework::packages_claiming(const SysPathEntry& folder) const {
  std::vector<InstalledPackage> packages;
  for (const std::string& name : info().packages) append(packages, packages_named(folder, name));
  return packages;
}

const Build& Framework::release_of(const Version& version) const {
  const Builds& all = releases();
  for (auto release = all.rbegin(); release != all.rend(); ++release) {
    if (release->series <= version.first(2)) return *release;
  }
  return all.front();
}

const Builds& Framework::published_builds(WheelPlatform platform) const {
  const std::scoped_lock lock(publishing_);
  Builds& builds = published_.at((platform.is_windows ? 2U : 0U) + (platform.is_arm ? 1U : 0U));
  if (!builds.empty()) return builds;
  for (const Build& release : releases()) {
    for (const std::string& patch : release.patches) {
      append(builds, builds_of({release.series.major_number(), release.series.minor_number(),
                                to_int(patch).value_or(0)},
                               platform));
    }
  }
  return builds;
}

bool Framework::serves_windows(const Version& version) const {
  const Version last = last_release_for_windows();
  return !last.known() || version.first(2) <= last;
}

Requirement Framework::gpu_requirement(const Version& release) const {
  Requirement requirement = package_for(release.first(2));
  requirement.range =
      VersionRange::parse(format_text("=={}.*", release.first(2).text())).value_or(VersionRange());
  return requirement;
}

std::vector<Requirement> Framework::build_requirements(const Build& build,
                                                       const Strings& companions) const {
  // "==" with no label would accept any build that is there.
  const auto pinned = [](const std::string& package, const Version& version) {
    return Requirement{package, VersionRange::from(version.is_local() ? "==" : "===", version)};
  };
  std::vector<Requirement> requirements = {pinned(module(), build.version)};

  for (const std::string& name : companions) {
    const Version version = companion_version(name, build.version);
    requirements.push_back(version.known() ? pinned(name, version) : Requirement{name});
  }
  return requirements;
}

bool Framework::is_installed(const Machine& machine, const Python& python) const {
  const auto is_claimed = [&](const SysPathEntry& each) {
    return !packages_claiming(each).empty();
  };
  const auto is_real = [&](const ModuleLocation& copy) {
    return read(machine, python, copy).has_value();
  };
  return std::ranges::any_of(python.import_path, is_claimed) ||
         std::ranges::any_of(find_module(machine, python, module()), is_real);
}

Requirement Framework::usual_gpu_package() const {
  const Builds builds = builds_by_cuda();
  return builds.empty() ? Requirement{info().packages.at(0)} : builds.front().package;
}

bool Framework::is_library_for_extensions(std::string_view soname) const {
  return has(info().libraries_for_extensions, stem_of(soname));
}

const Framework* framework_called(const Frameworks& frameworks, std::string_view typed) {
  const std::string name = normalised_package_name(typed);
  const auto* found = first_where(frameworks, [&](const Framework* each) {
    return each->info().name == name || normalised_package_name(each->module()) == name ||
           has(each->info().packages, name);
  });
  return found == nullptr ? nullptr : *found;
}

const Framework* framework_named(const Frameworks& frameworks, std::string_view name) {
  const auto* found =
      first_where(frameworks, [&](const Framework* each) { return each->info().name == name; });
  return found == nullptr ? nullptr : *found;
}

}  // namespace gpuready
