#include "analysis/resolve/machine_limits.h"

#include "analysis/diagnose/gpu_packages/gpu_package.h"
#include "analysis/diagnose/remedies/release_choice.h"
#include "analysis/project/extension_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

const GpuPackageAsFramework* gpu_package_holding(const Frameworks& known, const std::string& name) {
  const Framework* const* found = first_where(known, [&](const Framework* each) {
    return !each->info().trains && (has(each->info().packages, name) || each->info().name == name);
  });
  return found == nullptr ? nullptr : as_gpu_package(**found);
}

struct ReleasesThatCannotRun {
  Version from;
  Finding reason;  // its summary is left to the caller
};

std::optional<ReleasesThatCannotRun> unfit_for_gpu(const ReleaseQuery& query, const Version& from,
                                                   int oldest) {
  const int capability = query.target.capability();
  if (capability == 0 || capability >= oldest) return std::nullopt;
  return ReleasesThatCannotRun{
      from,
      {.code = "gpu-too-old",
       .subjects = {capability_version(capability).text()},
       .evidence = {format_text("compute capability {} or higher, and this GPU has {}",
                                capability_version(oldest).text(),
                                capability_version(capability).text())}}};
}

// Later releases only ask for more, so the first row that does not fit rules out all from there.
std::optional<ReleasesThatCannotRun> first_unfit(const GpuPackageAsFramework& package,
                                                 const ReleaseQuery& query) {
  if (auto all = unfit_for_gpu(query, {0}, to_int(package.text("oldest_gpu")).value_or(0)))
    return all;
  for (const CatalogRow& row : package.rows("releases")) {
    if (auto later = unfit_for_gpu(query, row.version("from"), row.number("oldest_gpu")))
      return later;
    const Version cuda = row.version("cuda");
    if (cuda.first(1) <= newest_usable_cuda(query).first(1)) continue;
    const Version driver = oldest_driver(package.catalog(), cuda, query.target.driver_system());
    return ReleasesThatCannotRun{row.version("from"),
                                 {.code = "driver-too-old",
                                  .evidence = {format_text("CUDA {}, and so driver {} or newer",
                                                           cuda.major_number(), driver.text())}}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<VersionRange> versions_that_fit(const ReleaseQuery& query,
                                              FrameworkSearchWidth width) {
  std::vector<Version> fitting;
  for (const Build& each : fitting_builds(query)) {
    if (width != FrameworkSearchWidth::DefaultIndex || !each.version.is_local())
      add_once(fitting, each.version.with_label(""));
  }
  if (fitting.empty()) return std::nullopt;
  std::ranges::sort(fitting);
  const Version& newest = fitting.back();
  VersionRange range = VersionRange::from(">=", fitting.front());
  const Builds& published = query.framework->published_builds({.is_arm = query.target.is_arm});
  for (const Build& each : published) {
    const Version version = each.version.with_label("");
    if (version > fitting.front() && version < newest && !has(fitting, version))
      range = range.narrowed_by(VersionRange::from("!=", version));
  }
  if (width == FrameworkSearchWidth::NewerThanTables && newest >= published.back().version.first(2))
    return range;
  return range.narrowed_by(VersionRange::from("<=", newest));
}

Version newest_usable_cuda(const ReleaseQuery& query) {
  const Catalog& catalog = query.framework->catalog();
  const Version driver = query.target.newest_cuda(catalog);
  const Version dropped = query.target.gpus.empty()
                              ? Version()
                              : architecture_of(catalog, query.target.capability()).dropped_by_cuda;
  Version newest;
  for (const CatalogRow& row : catalog["cuda"]["toolkit"]) {
    const Version cuda = row.version("from");
    if (!newest.known() ||
        ((!driver.known() || driver_runs(cuda, driver)) && (!dropped.known() || cuda < dropped) &&
         (!query.cuda.known() || cuda.first(1) <= query.cuda.first(1))))
      newest = cuda;
  }
  return newest;
}

Strings limits_on_nvidia_wheels(const Catalog& catalog, const Version& cuda) {
  Strings limits;
  const int newest = catalog["cuda"]["toolkit"].back().version("from").major_number();
  for (int major = std::max(cuda.major_number(), 11) + 1; major <= newest; ++major) {
    // No version is below 0.
    for (const CudaLibraryCatalogEntry& library : cuda_libraries(catalog))
      add_once(limits, library.wheel_for({major, 1}) + "<0");
  }
  if (cuda.major_number() >= newest) return limits;
  for (const char* name : {"cuda-toolkit", "cuda-bindings", "cuda-python"})
    limits.push_back(format_text("{}<{}", name, cuda.major_number() + 1));
  return limits;
}

Strings limits_on_gpu_packages(const Frameworks& known, const ReleaseQuery& query) {
  Strings limits;
  for (const Framework* each : known) {
    const GpuPackageAsFramework* package = as_gpu_package(*each);
    if (package == nullptr) continue;
    const auto complete =
        Requirement::parse(package->info().packages.front() + package->text("works_from_index"))
            .value();
    const auto asks_for_other = [&](const ProjectRequirement& one) {
      return one.requirement.name == complete.name &&
             !one.requirement.range.overlaps(complete.range);
    };
    const ProjectManifest& manifest = query.project->manifest;
    if (!complete.range.text().empty() && std::ranges::none_of(manifest.wanted, asks_for_other) &&
        std::ranges::none_of(manifest.constraints, asks_for_other))
      limits.push_back(complete.text());
    const auto unfit = first_unfit(*package, query);
    // Where no release fits, the package that brings it may do without it.
    if (!unfit || unfit->from == Version{0}) continue;
    for (const std::string& name : package->info().packages) {
      if (!has(package->list("cpu_packages"), name))
        limits.push_back(format_text("{}<{}", name, unfit->from.text()));
    }
  }
  return limits;
}

std::optional<Finding> objection_to_package(const Frameworks& known, const ReleaseQuery& query,
                                            const Requirement& wanted) {
  const GpuPackageAsFramework* package = gpu_package_holding(known, wanted.name);
  const CatalogRow* extension = extension_row(catalog_of(known), wanted.name);
  if (package != nullptr &&
      (has(package->list("cpu_packages"), wanted.name) || wanted.name.ends_with("-cpu")))
    return std::nullopt;
  auto unfit = package != nullptr     ? first_unfit(*package, query)
               : extension != nullptr ? unfit_for_gpu(query, {0}, extension->number("oldest_gpu"))
                                      : std::nullopt;
  const bool is_all = unfit && unfit->from == Version{0};
  if (!unfit || (!is_all && wanted.range.overlaps(VersionRange::from("<", unfit->from))))
    return std::nullopt;
  Finding& finding = unfit->reason;
  finding.summary = format_text("{} cannot run with this {}.", wanted.text(),
                                finding.code == "gpu-too-old" ? "GPU" : "driver");
  finding.subjects.insert(finding.subjects.begin(), wanted.name);
  finding.evidence = {format_text(
      "{}{} needs {}.", package == nullptr ? wanted.name : package->title(),
      is_all ? "" : format_text(" from {} on", unfit->from.text()), finding.evidence.front())};
  finding.remedy = is_all ? format_text("Leave {} out, or use a newer GPU.", wanted.name)
                          : format_text("Ask for an earlier release: \"{}<{}\"", wanted.name,
                                        unfit->from.text());
  return finding;
}

std::optional<Requirement> build_for_cuda(const Frameworks& known, const Requirement& wanted,
                                          const Version& cuda, bool is_typed) {
  const GpuPackageAsFramework* package = gpu_package_holding(known, wanted.name);
  // A project's pin may be older than the packages for each CUDA.
  if (package == nullptr || !wanted.url.empty() || (!is_typed && !wanted.range.allows({9999})) ||
      wanted.name.ends_with("-cpu") || has(package->list("other_gpu_packages"), wanted.name) ||
      (has(package->list("cpu_packages"), wanted.name) && !is_typed))
    return std::nullopt;
  std::vector<CatalogRow> builds = package->rows("builds_to_set_up");
  if (builds.empty()) builds = package->rows("builds");
  std::ranges::stable_sort(builds, std::greater(),
                           [](const CatalogRow& each) { return each.version("cuda"); });
  std::vector<Requirement> fitting;
  for (const CatalogRow& row : builds) {
    const Requirement build = Requirement::parse_whole(row.text("install")).value();
    if (row.version("cuda").first(1) <= cuda.first(1) && build.range.overlaps(wanted.range))
      fitting.push_back(build);
  }
  // A name that ends in its CUDA is the user's own choice.
  const bool names_its_cuda =
      contains(wanted.name, "-cu") && has(fitting, wanted.name, &Requirement::name);
  if (fitting.empty() || names_its_cuda) return std::nullopt;
  Requirement chosen = fitting.front();
  chosen.range = chosen.range.narrowed_by(wanted.range);
  if (chosen.extra.empty()) chosen.extra = wanted.extra;
  return chosen.text() == wanted.text() ? std::nullopt : std::optional(chosen);
}

}  // namespace gpuready
