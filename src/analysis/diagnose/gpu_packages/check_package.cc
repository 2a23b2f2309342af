#include "analysis/diagnose/gpu_packages/check_package.h"

#include "analysis/diagnose/gpu_packages/extensions.h"
#include "analysis/diagnose/gpu_packages/gpu_package.h"
#include "analysis/diagnose/libraries/library_copies.h"
#include "analysis/diagnose/libraries/library_packages.h"
#include "analysis/diagnose/remedies/advice.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/framework/dependencies.h"
#include "system/loader/library_search.h"

namespace gpuready {
namespace {

const GpuPackageAsFramework& package_of(const DoctorCheckInputs& context) {
  return *as_gpu_package(context.framework);
}

Paths chosen_files(const FrameworkInstallation& installation) {
  Paths files = installation.native_modules;
  append(files, installation.gpu_modules);
  return files;
}

std::optional<Finding> check_damage(const DoctorCheckInputs& context) {
  for (const Path& file : chosen_files(*context.installation)) {
    const LibraryFileLoadability found = examine_library(context.machine, file);
    if (!context.machine.binary(file))
      return damaged_package(context, context.installation->package.value(), file, found.reason);
  }
  return std::nullopt;
}

std::optional<Finding> check_framework_is_there(const DoctorCheckInputs& context) {
  const FrameworkInstallation& installation = *context.installation;
  const Framework& framework = *installation.extends;
  const auto host = installation.imported_first;
  if (!host) {
    return Finding{
        .code = "package-conflict",
        .summary =
            format_text("{} needs {}, which is not installed.", context.title(), framework.title()),
        .subjects = {installation.package->name, framework.module()},
        .evidence = {format_text("`import {}` would fail in this Python.", framework.module())},
        .remedy = "Install it:\n  " + install_command(context, framework.module())};
  }
  if (installation.gpu_build != true || host->installation.gpu_build != false) return std::nullopt;
  return Finding{
      .code = "cpu-only-build",
      .summary =
          format_text("{} needs a {} with CUDA support.", context.title(), framework.title()),
      .subjects = {framework.module(), installation.package->name},
      .evidence = {format_text("{} {}.", host->installation.name(),
                               host->installation.cpu_build_sign)},
      .remedy = "Start with that:\n  " +
                own_command(*context.python, "doctor --framework " + framework.info().name)};
}

void offer_build_for_framework(const DoctorCheckInputs& context, const FrameworkInstallation& host,
                               Finding& finding) {
  const FrameworkInstallation& installation = *context.installation;
  const InstalledPackage& package = installation.package.value();
  advise_build_for_framework(context, host, package, finding);
  if (const std::string place = package_of(context).text("other_builds"); !place.empty())
    finding.remedy += "\n" + place;
  if (!installation.official_wheel || !host.official_wheel || host.version.is_local()) return;
  for (const CatalogRow& row : package_of(context).rows("for_framework", host.version)) {
    const Requirement wanted{package.name, row.range("install")};
    if (wanted.range.allows(package.version)) continue;
    // Pin the framework, or the installer might change it to suit the package.
    const PackageFix fix{.install = {wanted, exactly(host.package->name, host.version)},
                         .may_not_exist = true};
    offer(context, finding, {.packages = fix},
          format_text("installs {}, which is for {}", wanted.text(), host.name()));
    return;
  }
}

// A variable that makes the package choose its file for another CUDA.
std::optional<Finding> check_cuda_variable(const DoctorCheckInputs& context,
                                           const LibraryLoadSimulation& survey) {
  const std::string variable = package_of(context).text("cuda_variable");
  const std::string value = variable.empty() ? "" : context.machine.value_of(variable);
  const bool has_file =
      contains(context.installation->caller.name(), format_text("cuda{}.", value));
  const bool loads = std::ranges::all_of(survey.faults(), [](const DiagnosedLibraryProblem& each) {
    return is_driver_library(each.soname);
  });
  if (value.empty() || (has_file && loads)) return std::nullopt;
  Finding finding{
      .code = "package-conflict",
      .summary = format_text("{} makes {} load a library that {}.", variable, context.title(),
                             has_file ? "is for another CUDA" : "it does not have"),
      .subjects = {context.installation->package->name},
      .evidence = {format_text("It is set to {}.", value)}};
  blame_variable(context, finding, variable);
  return finding;
}

std::optional<Finding> check_fits_framework(const DoctorCheckInputs& context,
                                            const LibraryLoadSimulation& survey) {
  const FrameworkInstallation& installation = *context.installation;
  const FrameworkInstallation& host = installation.imported_first->installation;
  Finding finding{.code = "package-conflict",
                  .summary = format_text("{} was compiled for another {} or CUDA, so its compiled "
                                         "code does not load.",
                                         installation.name(), host.framework->title()),
                  .subjects = {installation.package->name, installation.version.text()}};
  for (const Path& file : chosen_files(installation)) {
    const auto misfit =
        find_misfit(context, host, survey.before_own_files(), installation.alternatives_to(file));
    if (!misfit || !finding.evidence.empty()) continue;
    finding.subjects.push_back(misfit->lacks);
    finding.evidence = {misfit->evidence(context, host)};
  }
  if (finding.evidence.empty() && package_of(context).flag("refuses_other_cuda") &&
      installation.cuda.known() && installation.cuda.first(1) != host.cuda.first(1)) {
    finding.evidence = {
        format_text("It is for CUDA {}, and {} for CUDA {}. It compares the two as it starts.",
                    installation.cuda.major_number(), host.name(), host.cuda.major_number())};
  }
  if (finding.evidence.empty()) return std::nullopt;
  offer_build_for_framework(context, host, finding);
  return finding;
}

std::optional<InstalledPackage> required_by(const DoctorCheckInputs& context) {
  // It is usually another GPU package, and there are far fewer of those to read.
  for (const FrameworkInSharedProcess& other : context.installed_frameworks.in_process) {
    const std::optional<InstalledPackage>& package = other.installation.package;
    if (!package || other.installation.framework->info().trains ||
        other.installation.framework == &context.framework)
      continue;
    for (const Requirement& each : requirements_of(context.machine, *context.python, *package)) {
      if (has(context.framework.info().packages, each.name)) return package;
    }
  }
  return package_that_requires(context.machine, *context.python, context.framework);
}

std::optional<Finding> check_system_libraries(DoctorCheckRunner& doctor) {
  const DoctorCheckInputs& context = doctor.context();
  for (const CatalogRow& row : package_of(context).rows("needs_library")) {
    const DiagnosedLibraryProblem* fault =
        first_where(doctor.survey().faults(), [&](const DiagnosedLibraryProblem& each) {
          return each.kind == DiagnosedLibraryProblem::Kind::Absent &&
                 has(row.list("libraries"), before(stem_of(each.soname), "-"));
        });
    if (fault == nullptr) continue;
    Finding finding{
        .code = "library-missing",
        .summary = format_text("{} needs the shared libraries of {}, which are not installed.",
                               context.title(), row.text("title")),
        .subjects = {row.text("title"), fault->soname},
        .evidence = {format_text("It finds no version of {} that it was built for.",
                                 before(fault->soname, "."))},
        .remedy = context.python->kind == Python::Kind::Conda || context.machine.is_windows()
                      ? "Install them:\n  conda install -c conda-forge " + row.text("conda")
                      : advice_to_install(context.catalog(), context.machine, row.text("apt"),
                                          row.text("dnf"))};
    // It imports all the same, and the package that brought it may never need that part.
    if (fault->stage != DiagnosedLibraryProblem::FailureStage::Import && required_by(context)) {
      finding.severity = Severity::Note;
      finding.doubt = "not for " + row.text("needed_for");
      doctor.build_is_in_doubt = true;
    }
    return finding;
  }
  return std::nullopt;
}

std::optional<Finding> check_needed_package(const DoctorCheckInputs& context,
                                            const CatalogRow& row) {
  const Requirement wanted = Requirement::parse(row.text("package")).value();
  const auto installed = find_package(*context.python, wanted.name);
  if (installed && wanted.range.allows(installed->version)) return std::nullopt;
  const auto& host = context.installation->imported_first;
  const Version& cuda = (host ? host->installation : *context.installation).cuda;
  const std::string build = cuda_label(cuda);
  Finding finding{.code = "package-conflict",
                  .summary = format_text("{} cannot {} without {}.", context.installation->name(),
                                         row.text("needed_to"), wanted.text()),
                  .subjects = {context.installation->package->name, wanted.name},
                  .evidence = {installed ? format_text("{} {} is installed.", wanted.name,
                                                       installed->version.text())
                                         : wanted.name + " is not installed."},
                  .remedy = replace_all(row.text("remedy"), "{build}", build)};
  if (finding.remedy.empty()) {
    const PackageFix fix{.install = {wanted}, .with_dependencies = true};
    offer(context, finding, {.packages = fix}, effect_of(fix));
  }
  return finding;
}

std::optional<Finding> check_toolkit_file(const DoctorCheckRunner& doctor, const CatalogRow& row) {
  const DoctorCheckInputs& context = doctor.context();
  const Version& cuda = context.installation->cuda;
  const Strings places = row.list("paths");
  const auto is_of_linux = [](const std::string& each) { return each.ends_with(".so"); };
  if (!row.range("with_cuda").allows(cuda) ||
      (context.machine.is_windows() && std::ranges::all_of(places, is_of_linux)))
    return std::nullopt;
  Paths roots = cuda_roots(context);
  roots.push_back(context.machine.path("/usr"));
  for (const Path& root : roots) {
    for (const std::string& place : places) {
      if (context.machine.exists(root / place)) return std::nullopt;
    }
  }
  const std::string name = context.machine.path(places.front()).name();
  const bool is_library = is_compiled_file(name);
  if (is_library && doctor.survey().file_for(name)) return std::nullopt;
  Finding finding{
      .code = is_library ? "library-missing" : "toolchain-missing",
      .summary = format_text("{} cannot {}: {} not installed.", context.title(),
                             is_library ? "use the GPU" : "compile its kernels", row.text("what")),
      .subjects = {name},
      .evidence = {format_text("Neither this environment nor a CUDA toolkit has {}.", name)}};
  const CudaLibraryCatalogEntry* library =
      cuda_library(context.catalog(), soname_of(row.text("wheel_of"), "0"));
  if (const auto wheel = library == nullptr ? std::nullopt : wheel_for(context, *library, {})) {
    const PackageFix fix{.install = {*wheel}};
    offer(context, finding, {.packages = fix}, effect_of(fix));
  } else if (!row.text("remedy").empty()) {
    finding.remedy = row.text("remedy");
  } else {
    finding.remedy = format_text(
        "Install the CUDA {} toolkit from https://developer.nvidia.com/cuda-toolkit-archive, and "
        "set CUDA_HOME to its folder.",
        cuda.first(2).text());
  }
  return finding;
}

// A library that the package names, and of which no version would load.
std::optional<std::string> named_library_that_is_absent(const DoctorCheckRunner& doctor) {
  const std::vector<LibraryRequiredByFramework>& libraries =
      doctor.context().installation->libraries;
  for (const LibraryRequiredByFramework& library : libraries) {
    const auto is_there = [&](const LibraryRequiredByFramework& each) {
      return stem_of(each.soname) == stem_of(library.soname) &&
             doctor.survey().file_for(each.soname);
    };
    if (library.when == LibraryRequiredByFramework::NeededWhen::Optional &&
        std::ranges::none_of(libraries, is_there))
      return library.soname;
  }
  return std::nullopt;
}

// Why an error about a package with no row may be false. Empty if it stands.
std::string doubt_about(const DoctorCheckInputs& context, const Finding& error) {
  const InstalledPackage& package = context.installation->package.value();
  const bool is_off_path =
      error.code == "library-off-path" && !is_driver_library(error.subjects.at(0));
  const std::string metadata = is_off_path ? metadata_of(context.machine, package) : "";
  if (contains(metadata, "Requires-Dist: nvidia-") || contains(metadata, "Dist: cuda-toolkit"))
    return "But its own code may load that library.";
  if (const auto user = is_off_path ? required_by(context) : std::nullopt)
    return format_text("But {}, which brought it, may load that library first.", user->name);
  const bool is_of_other_library = error.code == "library-missing" &&
                                   cuda_library(context.catalog(), error.subjects.at(0)) == nullptr;
  const bool is_of_gpu = error.code == "gpu-too-old" || error.code == "gpu-too-new";
  const auto user = is_of_other_library || is_of_gpu ? required_by(context) : std::nullopt;
  return user ? format_text("But {}, which brought it, may not use it here.", user->name) : "";
}

}  // namespace

Findings check_package_files(DoctorCheckRunner& doctor) {
  const DoctorCheckInputs& context = doctor.context();
  const FrameworkInstallation& installation = *context.installation;
  std::optional<Finding> finding = check_damage(context);
  if (!finding && installation.extends != nullptr) finding = check_framework_is_there(context);
  if (!finding) finding = check_cuda_variable(context, doctor.survey());
  if (!finding && installation.extends != nullptr)
    finding = check_fits_framework(context, doctor.survey());
  if (!finding) finding = check_system_libraries(doctor);
  if (!finding) return {};
  if (finding->severity == Severity::Error) {
    doctor.build_is_in_doubt = true;
    doctor.stops_programs = true;
    doctor.import_fails = false;
    if (finding->doubt.empty()) finding->doubt = "its compiled code cannot load";
  }
  return {std::move(*finding)};
}

Findings check_run_time_needs(DoctorCheckRunner& doctor) {
  const DoctorCheckInputs& context = doctor.context();
  const Version& version = context.installation->version;
  Findings findings;
  if (doctor.build_is_in_doubt || context.installation->gpu_build != true) return findings;
  for (const CatalogRow& row : package_of(context).rows("needs_package", version)) {
    if (auto finding = check_needed_package(context, row)) findings.push_back(std::move(*finding));
  }
  // The wheels that bring missing libraries bring these files too.
  if (!doctor.survey().faults().empty()) return findings;
  for (const CatalogRow& row : package_of(context).rows("needs_toolkit_file", version)) {
    if (auto finding = check_toolkit_file(doctor, row)) findings.push_back(std::move(*finding));
  }
  return findings;
}

Findings say_what_is_unknown(DoctorCheckRunner& doctor) {
  const DoctorCheckInputs& context = doctor.context();
  const FrameworkInstallation& installation = *context.installation;
  Strings reasons;
  for (const CheckTopic topic : {CheckTopic::Hardware, CheckTopic::Libraries}) {
    std::erase_if(doctor.findings(topic), [&](const Finding& each) {
      const std::string doubt = package_of(context).has_row() ? "" : doubt_about(context, each);
      if (!doubt.empty()) reasons.push_back(each.summary + " " + doubt);
      return !doubt.empty();
    });
  }
  if (!installation.not_checked.empty()) reasons.push_back(installation.not_checked);
  if (const auto absent = named_library_that_is_absent(doctor))
    reasons.push_back(format_text("It may open {}, which would not load.", *absent));
  const Version& driver = doctor.driver().cuda;
  if (installation.cuda_may_be_newer && driver.known() && driver < Version{12})
    reasons.emplace_back("Its files do not show whether it needs a driver for CUDA 12.");
  if (!reasons.empty() && installation.gpu_build == true && !any_error(doctor.all_findings()))
    doctor.unknown_because = format_text("About {}: {}", context.title(), join(reasons, " "));
  return {};
}

}  // namespace gpuready
