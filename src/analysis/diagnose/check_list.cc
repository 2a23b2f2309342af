// doctor's checks: which run, in what order, and on what conditions.
#include "analysis/diagnose/doctor_run.h"
#include "analysis/diagnose/gpu_packages/check_package.h"
#include "analysis/diagnose/gpu_packages/gpu_package.h"
#include "analysis/diagnose/machine/check_windows.h"
#include "analysis/diagnose/machine/cluster.h"
#include "analysis/diagnose/remedies/other_builds.h"
#include "analysis/diagnose/several/compatible_sets.h"
#include "analysis/diagnose/several/import_orders.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

using Stage = DiagnosedLibraryProblem::FailureStage;

bool has_error_coded(const Findings& findings, const Strings& codes) {
  return std::ranges::any_of(findings, [&](const Finding& each) {
    return each.severity == Severity::Error && has(codes, each.code);
  });
}

bool has_python(DoctorCheckRunner& doctor) { return doctor.context().python != nullptr; }

bool is_absent(DoctorCheckRunner& doctor) { return doctor.framework_check().absent; }

bool is_installed(DoctorCheckRunner& doctor) { return doctor.context().installation != nullptr; }

bool is_gpu_package(DoctorCheckRunner& doctor) {
  return is_installed(doctor) && as_gpu_package(doctor.context().framework) != nullptr;
}

bool is_not_refused_by_python(DoctorCheckRunner& doctor) {
  return !doctor.framework_check().import_fails;
}

bool imports(DoctorCheckRunner& doctor) {
  return is_installed(doctor) && doctor.context().installation->version.known() &&
         !doctor.import_fails;
}

bool wants_gpu(DoctorCheckRunner& doctor) {
  return !has(doctor.context().installed_frameworks.on_cpu, &doctor.context().framework);
}

bool uses_cuda(DoctorCheckRunner& doctor) {
  return is_installed(doctor) && wants_gpu(doctor) &&
         !doctor.context().installation->libraries.empty() && !doctor.build_is_in_doubt;
}

bool uses_xla(DoctorCheckRunner& doctor) {
  return uses_cuda(doctor) && !doctor.context().installation->compiler.xla.is_absent;
}

bool reports_keras(DoctorCheckRunner& doctor) {
  const FrameworksToDiagnose& installed_frameworks = doctor.context().installed_frameworks;
  return installed_frameworks.keras &&
         installed_frameworks.checked.front() == &doctor.context().framework;
}

bool shares_process(DoctorCheckRunner& doctor) {
  return doctor.context().installed_frameworks.in_process.size() > 1;
}

bool has_no_gpu(DoctorCheckRunner& doctor) {
  return has_error_coded(doctor.findings(CheckTopic::Hardware), {"no-nvidia-gpu"});
}

// Libraries do not matter if this build can never use the GPU, unless one stops the import.
bool libraries_matter(DoctorCheckRunner& doctor) {
  if (!is_installed(doctor) || doctor.build_is_in_doubt) return false;
  return doctor.survey().fails_at(Stage::Import) ||
         (wants_gpu(doctor) && !has_error_coded(doctor.findings(CheckTopic::Hardware),
                                                {"no-nvidia-gpu", "gpu-too-old", "gpu-too-new"}));
}

// The wheels that bring missing libraries bring the compiler too.
bool awaits_no_download(DoctorCheckRunner& doctor) {
  return !has_error_coded(doctor.findings(CheckTopic::Libraries),
                          {"library-missing", "library-wrong-major"}) ||
         !doctor.survey().fails_at(Stage::Listing);
}

bool hides_another_copy(DoctorCheckRunner& doctor) {
  return doctor.framework_check().hides_another.has_value();
}

bool is_login_node(DoctorCheckRunner& doctor) {
  return doctor.context().machine.host().assumed_gpu == "";
}

Findings other_packages(DoctorCheckRunner& doctor) {
  const Findings& findings = doctor.import_findings();
  doctor.import_fails = doctor.import_fails || any_error(findings);
  return findings;
}

// A package that the framework's own check blames gets no second finding.
Findings packages_after_import(DoctorCheckRunner& doctor) {
  Findings findings = doctor.context().framework.check_own(doctor);
  Strings blamed;
  for (const Finding& finding : findings) append(blamed, finding.subjects);
  std::erase_if(doctor.findings(CheckTopic::Framework), [&](const Finding& each) {
    return each.severity != Severity::Error && each.subjects.size() == 1 &&
           has(blamed, each.subjects[0]);
  });
  for (Finding& finding : check_add_ons(doctor.context())) {
    if (!has(blamed, finding.subjects.front())) findings.push_back(std::move(finding));
  }
  if (auto untried = check_untried(doctor.context())) findings.push_back(std::move(*untried));
  return findings;
}

Findings xla_flags(DoctorCheckRunner& doctor) {
  Findings findings = check_xla_flags(doctor.context());
  doctor.stops_programs = doctor.stops_programs || any_error(findings);
  return findings;
}

Findings driver(DoctorCheckRunner& doctor) {
  const DriverProbeResult& answer = doctor.driver();
  Findings findings = check_driver(doctor.context(), doctor.survey(), doctor.question(), answer);
  doctor.driver_is_fine =
      !answer.gpus.empty() && findings.empty() && !doctor.context().machine.host().assumed_gpu;
  return findings;
}

Findings libraries(DoctorCheckRunner& doctor) {
  const std::vector<Gpu> gpus = doctor.listed();  // the driver's answer can add a fault
  if (doctor.survey().faults().empty()) return {};
  return check_libraries(doctor.context(), doctor.survey(), doctor.copies(), gpus);
}

// Which build would do depends on the GPU and the driver.
Findings offer_gpu_build(DoctorCheckRunner& doctor) {
  for (Finding& finding : doctor.findings(CheckTopic::Framework)) {
    if (finding.code == "cpu-only-build" && finding.remedy.empty())
      offer_gpu_build_for(doctor.context(), doctor.driver(), finding);
  }
  return {};
}

Findings withdraw_offer_of_gpu_build(DoctorCheckRunner& doctor) {
  for (Finding& finding : doctor.findings(CheckTopic::Framework)) {
    if (finding.code != "cpu-only-build" && finding.code != "windows-no-gpu-build") continue;
    finding.remedy =
        "Keep it: this machine has no NVIDIA GPU, so the CUDA build would gain nothing.";
    finding.fix.reset();
  }
  return {};
}

// Compiler findings go before the libcuda.so one, since compiling comes before the first
// convolution.
Findings compiler(DoctorCheckRunner& doctor) {
  Findings& so_far = doctor.findings(CheckTopic::Libraries);
  const auto convolution = std::ranges::find_if(
      so_far, [](const Finding& each) { return has(each.subjects, kUnversionedDriver); });
  Findings findings = check_compiler(doctor.context(), doctor.hook().effect(), doctor.driver());
  findings.insert(findings.end(), convolution, so_far.end());
  so_far.erase(convolution, so_far.end());
  return findings;
}

// If the imported copy has an error, the cause is that it hides another copy. Otherwise hiding is
// only a warning.
Findings report_hidden_copy(DoctorCheckRunner& doctor) {
  Finding shadow = doctor.framework_check().hides_another.value();
  Findings& framework = doctor.findings(CheckTopic::Framework);
  Findings& libraries = doctor.findings(CheckTopic::Libraries);
  if (any_error(framework) || any_error(libraries)) {
    const Findings both = most_important(any_error(framework) ? framework : libraries);
    shadow.evidence.push_back("In that copy: " + both.front().summary);
    framework.clear();
    libraries.clear();
  } else {
    shadow.severity = Severity::Warning;
  }
  framework.insert(framework.begin(), std::move(shadow));
  return {};
}

}  // namespace

// Checks that do not need the driver come first, since the driver is still starting.
const std::vector<DoctorCheckEntry>& all_checks() {
  static const std::vector<DoctorCheckEntry> checks = {
      {CheckTopic::OwnChanges,
       {has_python},
       [](DoctorCheckRunner& e) { return check_own_changes(e.context(), e.hook()); }},
      {CheckTopic::Framework,
       {},
       [](DoctorCheckRunner& e) { return e.framework_check().findings; }},
      {CheckTopic::Framework, {is_gpu_package, is_not_refused_by_python}, check_package_files},
      {CheckTopic::Framework, {is_installed}, other_packages},
      {CheckTopic::Framework, {imports}, packages_after_import},
      {CheckTopic::Framework, {imports}, xla_flags},
      {CheckTopic::Framework,
       {is_absent},
       [](DoctorCheckRunner& e) { return Findings{not_installed(e.context(), e.driver())}; }},
      {CheckTopic::Hardware, {wants_gpu}, driver},
      {CheckTopic::Hardware,
       {uses_cuda},
       [](DoctorCheckRunner& e) { return check_gpus(e.context(), e.driver()); }},
      {CheckTopic::Framework, {is_installed}, offer_gpu_build},
      {CheckTopic::Framework, {has_no_gpu}, withdraw_offer_of_gpu_build},
      {CheckTopic::Libraries,
       {libraries_matter},
       [](DoctorCheckRunner& e) { return check_visual_cpp_runtime(e.context(), e.survey()); }},
      {CheckTopic::Libraries,
       {libraries_matter},
       [](DoctorCheckRunner& e) { return check_overlapping_wheels(e.context()); }},
      {CheckTopic::Libraries, {libraries_matter}, libraries},
      {CheckTopic::Libraries,
       {libraries_matter},
       [](DoctorCheckRunner& e) { return check_later_gpus(e.context(), e.survey(), e.listed()); }},
      {CheckTopic::Libraries, {libraries_matter, uses_xla, awaits_no_download}, compiler},
      {CheckTopic::Libraries,
       {libraries_matter},
       [](DoctorCheckRunner& e) { return check_library_versions(e.context(), e.survey()); }},
      {CheckTopic::Framework, {hides_another_copy}, report_hidden_copy},
      {CheckTopic::Libraries, {shares_process, uses_cuda, libraries_matter}, check_import_orders},
      {CheckTopic::Framework, {shares_process, is_installed}, suggest_compatible_set},
      {CheckTopic::Framework, {is_gpu_package}, say_what_is_unknown},
      {CheckTopic::Surroundings, {reports_keras, is_installed}, check_keras_backend},
      {CheckTopic::Surroundings,
       {},
       [](DoctorCheckRunner& e) { return check_stored_variables(e.context()); }},
      {CheckTopic::Surroundings,
       {is_login_node},
       [](DoctorCheckRunner& e) { return Findings{login_node(e.context())}; }},
  };
  return checks;
}

}  // namespace gpuready
