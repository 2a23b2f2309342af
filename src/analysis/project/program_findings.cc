#include "analysis/project/program_findings.h"

#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

Severity severity_of(const ScriptImportOrSetting& reference) {
  return reference.is_certain ? Severity::Error : Severity::Warning;
}

void add(Report& report, Finding finding) {
  finding.framework = report.framework;
  if (finding.severity == Severity::Error && !report.has_error()) {
    report.headline.kind = Headline::Kind::ProgramFails;
    report.headline.detail = finding.doubt;
    report.remarks.clear();
  } else if (report.headline.kind == Headline::Kind::WillUseGpu && !finding.doubt.empty()) {
    report.headline.kind = Headline::Kind::ShouldUseGpu;
    report.headline.detail = finding.doubt;
  }
  report.findings.push_back(std::move(finding));
  std::ranges::stable_sort(report.findings, {}, &Finding::severity);
}

void check_late_settings(const Catalog& catalog, const UserScriptAnalysis& program,
                         Report& report) {
  for (const ScriptImportOrSetting& setting : program.late_settings) {
    const ScriptImportOrSetting& import =
        *program.import_of(variable_row(catalog, setting.name)->text("read_by"));
    add(report, {.code = "setting-too-late",
                 .severity = Severity::Warning,
                 .summary = format_text("{} sets {} too late, so it has no effect.", setting.place,
                                        setting.name),
                 .subjects = {setting.name},
                 .evidence = {format_text("{} has read it already, at its import in {}.",
                                          import.name, import.place)},
                 .remedy = "Move that line above the import."});
  }
}

void check_devices(const UserScriptAnalysis& program, int gpus, Report& report) {
  const ScriptImportOrSetting* worst = nullptr;
  for (const ScriptImportOrSetting& device : program.devices) {
    if (to_int(device.value.value_or("")) >= gpus &&
        (worst == nullptr || device.is_certain > worst->is_certain))
      worst = &device;
  }
  if (worst == nullptr || gpus == 0) return;
  // A name such as "/gpu:1" is only a preference, which the framework may ignore. More GPUs may be
  // made visible, too.
  const bool is_certain = worst->is_certain && !worst->name.starts_with('/') &&
                          !worst->name.starts_with("GPU") && !worst->name.starts_with("gpu");
  add(report,
      {.code = "device-missing",
       .severity = is_certain ? Severity::Error : Severity::Warning,
       .summary = format_text("{} asks for {}, and there {} only {}.", worst->place, worst->name,
                              gpus == 1 ? "is" : "are", counted(gpus, "GPU")),
       .subjects = {worst->name},
       .evidence = {"The GPUs that a program sees are numbered from 0, whatever "
                    "CUDA_VISIBLE_DEVICES holds."},
       .remedy = format_text("Change that number to 0{}.",
                             gpus == 1 ? "" : format_text(", or to any number up to {}", gpus - 1)),
       .doubt = format_text("{} names a GPU that is not there", worst->place)});
}

Version version_in(const Report& report) {
  const auto* fact =
      first_where(report.facts, [](const auto& each) { return each.first == "framework_version"; });
  return fact == nullptr ? Version() : Version::parse(fact->second).value_or(Version());
}

std::string remedy_for_old_code(const UserScriptAnalysis& program) {
  return format_text(
      "Make an environment for it, with the release that it needs:\n  gpuready setup {} --env old",
      program.as_typed);
}

std::optional<Finding> finding_for(const ScriptImportOrSetting& use, const Framework& framework,
                                   const UserScriptAnalysis& program, const Report& report,
                                   bool is_alone) {
  const CatalogRow& row = *name_row(framework.catalog(), use.name);
  if (row.text("framework") != report.framework || !use.is_reached) return std::nullopt;
  if (row.flag("hides_gpus")) {
    if (!is_alone) return std::nullopt;
    return Finding{
        .code = "gpu-hidden",
        .severity = severity_of(use),
        .summary = format_text("{} hides every GPU from {}.", use.place, framework.title()),
        .subjects = {use.name},
        .evidence = {format_text("It calls {} with an empty list.", use.name)},
        .remedy = use.is_certain ? "Remove that line."
                                 : "If you want the GPU, make sure that this line does not run.",
        .doubt = format_text("{} keeps it on the CPU", use.place)};
  }
  const Version version = version_in(report);
  if (!version.known() || row.range("releases").allows(version.first(2))) return std::nullopt;
  return Finding{
      .code = "code-outdated",
      .severity = severity_of(use),
      .summary = format_text("{} uses {}, which {} {} no longer has.", use.place, use.name,
                             framework.title(), version.text()),
      .subjects = {use.name},
      .evidence = {format_text("That code needs {}{}.", framework.module(), row.text("releases"))},
      .remedy = remedy_for_old_code(program),
      .doubt = format_text("{} was written for an earlier release", use.place)};
}

std::optional<Finding> finding_from_files(const ScriptImportOrSetting& use,
                                          const Framework& framework,
                                          const UserScriptAnalysis& program,
                                          const AbsentNameFinder& absent, const Report& report) {
  // A row of the table says more.
  if (before(use.name, ".") != framework.module() || !version_in(report).known() ||
      name_row(framework.catalog(), use.name) != nullptr)
    return std::nullopt;
  const auto name = absent(use.name);
  if (!name) return std::nullopt;
  return Finding{.code = "code-outdated",
                 .severity = severity_of(use),
                 .summary = format_text("{} uses {}, which {} {} does not have.", use.place, *name,
                                        framework.title(), version_in(report).text()),
                 .subjects = {*name},
                 .evidence = {"None of the installed files of that module defines it."},
                 .remedy = remedy_for_old_code(program),
                 .doubt = format_text("{} was written for another release", use.place)};
}

void check_names(const UserScriptAnalysis& program, const Framework& framework,
                 const AbsentNameFinder& absent, bool is_alone, Report& report) {
  Findings findings;
  for (const ScriptImportOrSetting& use : program.names) {
    if (auto finding = finding_for(use, framework, program, report, is_alone))
      findings.push_back(std::move(*finding));
  }
  for (const ScriptImportOrSetting& use : program.attributes) {
    if (auto finding = finding_from_files(use, framework, program, absent, report))
      findings.push_back(std::move(*finding));
  }
  if (findings.empty()) return;
  add(report, *std::ranges::min_element(findings, {}, &Finding::severity));
  if (has(findings, "gpu-hidden", &Finding::code)) make_unknown(report);
}

// That another framework works says nothing of a program that may need one which is not there.
UserScriptAnalysis with_absent_framework(UserScriptAnalysis program, const Frameworks& known,
                                         const std::vector<Report>& parts) {
  const ScriptImportOrSetting* absent = nullptr;
  for (const Framework* each : known) {
    const ScriptImportOrSetting* import =
        each->info().trains ? program.import_of(each->module()) : nullptr;
    if (import != nullptr && has(parts, each->info().name, &Report::framework)) return program;
    if (absent == nullptr) absent = import;
  }
  if (absent != nullptr && program.import_of("keras") == nullptr && !parts.front().has_error())
    program.note_unread(absent->place,
                        format_text("imports {}, which is not installed", absent->name), true);
  return program;
}

}  // namespace

PythonLauncherAndScriptInfo launcher_for(const UserScriptAnalysis& program,
                                         const Frameworks& known) {
  PythonLauncherAndScriptInfo launcher{.program = program.as_typed,
                                       .import_folder = program.import_folder,
                                       .set_in = program.set_in};
  for (const ScriptImportOrSetting& each : program.imports) {
    if (each.is_reached) launcher.may_import.push_back(each.name);
    if (each.is_certain) launcher.imports.push_back(each.name);
  }
  for (const ScriptImportOrSetting& each : program.possible_settings)
    add_once(launcher.may_set, each.name);
  for (const ScriptImportOrSetting& use : program.names) {
    const CatalogRow& row = *name_row(catalog_of(known), use.name);
    const Framework* framework = framework_named(known, row.text("framework"));
    if (row.flag("hides_gpus") && framework != nullptr && use.is_reached)
      launcher.keeps_on_cpu.push_back(framework->module());
  }
  return launcher;
}

void add_findings_of(const UserScriptAnalysis& program, const Frameworks& known,
                     const RerunDoctorCallback& again, const AbsentNameFinder& absent,
                     Report& report) {
  std::vector<Report> parts = report.parts.empty() ? std::vector{report} : report.parts;
  for (Report& part : parts) {
    if (const Framework* framework = framework_named(known, part.framework))
      check_names(program, *framework, absent, parts.size() == 1, part);
  }
  Report& first = parts.front();
  for (Finding& each : first.findings) {
    // A framework alone would leave the project without its other packages.
    if (each.code == "framework-missing" && program.is_of_project &&
        !has(first.findings, "no-nvidia-gpu", &Finding::code))
      each.remedy = "Make an environment with all that the project needs:\n  gpuready setup " +
                    program.as_typed;
  }
  check_devices(program, first.gpus_listed.value_or(0), first);
  weigh_doubts(catalog_of(known), with_absent_framework(program, known, parts), again, parts);
  check_late_settings(catalog_of(known), program, first);
  first.findings = most_important(first.findings);
  append(parts.back().remarks, program.remarks);
  report = combined(std::move(parts));
}

}  // namespace gpuready
