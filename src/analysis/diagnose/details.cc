#include "analysis/diagnose/details.h"

#include "analysis/diagnose/libraries/compiler_files.h"
#include "analysis/diagnose/libraries/library_copies.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/codes.h"

namespace gpuready {
namespace {

std::string or_unknown(const Version& version) {
  return version.known() ? version.text() : "unknown";
}

Strings describe_python(const DoctorCheckInputs& context) {
  Strings lines = {format_text("{}, version {}", context.show(context.python->executable),
                               context.python->version.text())};
  for (const SysPathEntry& folder : context.python->import_path) {
    lines.push_back(
        format_text("imports from {} ({})", context.show(folder.path), describe(folder)));
  }
  return lines;
}

Strings describe_framework(const DoctorCheckInputs& context) {
  const FrameworkInstallation& installation = *context.installation;
  Strings lines = {
      format_text("{} in {}", installation.name(), context.show(installation.copy.path))};
  if (installation.libraries.empty()) return lines;
  lines.push_back(format_text("built for CUDA {} and cuDNN {}", or_unknown(installation.cuda),
                              or_unknown(installation.cudnn)));
  for (const KernelSet& kernels : installation.gpu_code)
    lines.push_back(
        kernels.empty()
            ? "kernels that it compiles as it runs"
            : (&kernels == installation.gpu_code.data() ? "kernels for " : "and others for ") +
                  text_of(kernels));
  return lines;
}

Strings describe_driver(const DoctorCheckInputs& context, const DriverProbeResult& answer) {
  Strings lines = {format_text("version {}, for CUDA up to {}", or_unknown(answer.version),
                               or_unknown(answer.cuda))};
  if (!context.machine.is_windows())
    lines[0] += "; kernel module " + or_unknown(context.system.kernel_module);
  for (const Gpu& gpu : answer.gpus) {
    lines.push_back(format_text("{}: compute capability {}, {} MiB{}", gpu.name,
                                capability_version(gpu.capability).text(), gpu.total_mib,
                                gpu.free_mib ? format_text(", {} free", *gpu.free_mib) : ""));
  }
  return lines;
}

Strings describe_libraries(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey,
                           const PreloadHookSettings& hook) {
  const LibraryCopyFinder copies(context);
  Strings lines;
  for (const LibraryRequiredByFramework& needed : context.installation->libraries) {
    const auto index = survey.image().loaded(needed.soname);
    const DiagnosedLibraryProblem* fault = survey.fault_of(needed.soname);
    if (!index && fault == nullptr && !needed.opened_by.empty()) continue;
    Path winner;
    if (index) {
      const LibraryInSimulatedProcess& library = survey.image()[*index];
      const Version version = version_of_library(context, survey, library);
      winner = library.path;
      lines.push_back(format_text("{}{}: {}", needed.soname,
                                  version.known() ? " (" + version.text() + ")" : "",
                                  context.show(winner)));
      lines.push_back("    through " +
                      (has(hook.preloads, winner) ? "gpuready's hook" : describe(library.rule)));
    } else {
      lines.push_back(needed.soname + ": does not load" +
                      (fault == nullptr ? ", because another library does not load" : ""));
    }
    if (fault != nullptr && !fault->file.empty())
      lines.push_back(format_text("    {} {}", context.show(fault->file), fault->detail));
    for (const Path& copy : copies.usable(needed.soname)) {
      if (!context.machine.same_file(copy, winner))
        lines.push_back(
            format_text("    {} {}", index ? "hides" : "not reached:", context.show(copy)));
    }
    for (const auto& [copy, reason] : copies.broken(needed.soname))
      lines.push_back(format_text("    {} {}", context.show(copy), reason));
  }
  return lines;
}

Strings describe_search(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey) {
  Strings lines;
  for (const LibrarySearchFolder& place : survey.places()) {
    add_once(lines, place.folder.empty()
                        ? describe(place.rule)
                        : format_text("{} ({})", context.show(place.folder), describe(place.rule)));
  }
  return lines;
}

Strings describe_compiler(const DoctorCheckInputs& context, const PreloadHookSettings& hook) {
  const FoundPtxasAndLibdevice files = find_compiler_files(context, hook);
  return {"ptxas: " + (files.ptxas ? format_text("{} ({})", context.show(files.ptxas->path),
                                                 or_unknown(files.ptxas->version))
                                   : "not found"),
          "libdevice: " + (files.libdevice ? context.show(*files.libdevice) : "not found")};
}

}  // namespace

std::vector<VerboseOutputSection> describe_in_detail(const DoctorCheckInputs& context,
                                                     const LibraryLoadSimulation& survey,
                                                     const DriverProbeResult& answer,
                                                     const PreloadHookSettings& hook,
                                                     const Findings& findings) {
  std::vector<VerboseOutputSection> sections;
  if (!findings.empty()) sections.push_back({"Codes (gpuready explain --code CODE says more)"});
  for (const Finding& finding : findings)
    add_once(sections.back().lines,
             finding.code + ": " + find_code(context.catalog(), finding.code)->meaning);
  if (context.python != nullptr) sections.push_back({"Python", describe_python(context)});
  if (context.installation != nullptr)
    sections.push_back({"Framework", describe_framework(context)});
  sections.push_back({"Driver", describe_driver(context, answer)});
  if (context.installation != nullptr && !context.installation->libraries.empty()) {
    sections.push_back({"Libraries", describe_libraries(context, survey, hook)});
    if (!context.installation->compiler.xla.is_absent)
      sections.push_back({"XLA's compiler", describe_compiler(context, hook)});
  }
  sections.push_back(
      {"Folders searched, in order (those that exist)", describe_search(context, survey)});
  return sections;
}

}  // namespace gpuready
