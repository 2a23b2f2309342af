#include "analysis/diagnose/details.h"

#include "analysis/diagnose/compiler_files.h"
#include "analysis/diagnose/library_copies.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/knowledge/codes.h"

namespace gpuready {
namespace {

std::string or_unknown(const Version& version) {
  return version.known() ? version.text() : "unknown";
}

Strings describe_python(const Scene& scene) {
  Strings lines = {
      phrase("{}, version {}", scene.show(scene.python->executable), scene.python->version.text())};
  for (const ImportFolder& folder : scene.python->import_path) {
    lines.push_back(phrase("imports from {} ({})", scene.show(folder.path), describe(folder)));
  }
  return lines;
}

Strings describe_framework(const Scene& scene) {
  const Needs& needs = *scene.needs;
  Strings lines = {phrase("{} in {}", needs.name(), scene.show(needs.copy.path))};
  if (needs.libraries.empty()) return lines;
  lines.push_back(
      phrase("built for CUDA {} and cuDNN {}", or_unknown(needs.cuda), or_unknown(needs.cudnn)));
  for (const KernelSet& kernels : needs.gpu_code)
    lines.push_back((&kernels == needs.gpu_code.data() ? "kernels for " : "and others for ") +
                    text_of(kernels));
  return lines;
}

Strings describe_driver(const Scene& scene, const DriverAnswer& answer) {
  Strings lines = {
      phrase("version {}, for CUDA up to {}", or_unknown(answer.version), or_unknown(answer.cuda))};
  if (!scene.machine.is_windows())
    lines[0] += "; kernel module " + or_unknown(scene.system.kernel_module);
  for (const Gpu& gpu : answer.gpus) {
    lines.push_back(phrase("{}: compute capability {}, {} MiB{}", gpu.name,
                           capability_version(gpu.capability).text(), gpu.total_mib,
                           gpu.free_mib ? phrase(", {} free", *gpu.free_mib) : ""));
  }
  return lines;
}

Strings describe_libraries(const Scene& scene, const LibrarySurvey& survey,
                           const HookSettings& hook) {
  const LibraryCopies copies(scene);
  Strings lines;
  for (const NeededLibrary& needed : scene.needs->libraries) {
    const auto index = survey.image().loaded(needed.soname);
    const LibraryFault* fault = survey.fault_of(needed.soname);
    if (!index && fault == nullptr && !needed.opened_by.empty()) continue;
    Path winner;
    if (index) {
      const LoadedObject& library = survey.image()[*index];
      const Version version = version_of_library(scene, survey, library);
      winner = library.path;
      lines.push_back(phrase("{}{}: {}", needed.soname,
                             version.known() ? " (" + version.text() + ")" : "",
                             scene.show(winner)));
      lines.push_back("    through " +
                      (has(hook.preloads, winner) ? "gpuready's hook" : describe(library.rule)));
    } else {
      lines.push_back(needed.soname + ": does not load" +
                      (fault == nullptr ? ", for want of another library" : ""));
    }
    if (fault != nullptr && !fault->file.empty())
      lines.push_back(phrase("    {} {}", scene.show(fault->file), fault->detail));
    for (const Path& copy : copies.usable(needed.soname)) {
      if (!scene.machine.same_file(copy, winner))
        lines.push_back(phrase("    {} {}", index ? "hides" : "not reached:", scene.show(copy)));
    }
    for (const auto& [copy, reason] : copies.broken(needed.soname))
      lines.push_back(phrase("    {} {}", scene.show(copy), reason));
  }
  return lines;
}

Strings describe_search(const Scene& scene, const LibrarySurvey& survey) {
  Strings lines;
  for (const SearchPlace& place : survey.places()) {
    add_once(lines, place.folder.empty()
                        ? describe(place.rule)
                        : phrase("{} ({})", scene.show(place.folder), describe(place.rule)));
  }
  return lines;
}

Strings describe_compiler(const Scene& scene, const HookSettings& hook) {
  const CompilerFiles files = find_compiler_files(scene, hook);
  return {"ptxas: " + (files.ptxas ? phrase("{} ({})", scene.show(files.ptxas->path),
                                            or_unknown(files.ptxas->version))
                                   : "not found"),
          "libdevice: " + (files.libdevice ? scene.show(*files.libdevice) : "not found")};
}

}  // namespace

std::vector<DetailSection> describe_in_detail(const Scene& scene, const LibrarySurvey& survey,
                                              const DriverAnswer& answer, const HookSettings& hook,
                                              const Findings& findings) {
  std::vector<DetailSection> sections;
  if (!findings.empty()) sections.push_back({"Codes (gpuready explain --code CODE says more)"});
  for (const Finding& finding : findings)
    add_once(sections.back().lines, finding.code + ": " + find_code(finding.code)->meaning);
  if (scene.python != nullptr) sections.push_back({"Python", describe_python(scene)});
  if (scene.needs != nullptr) sections.push_back({"Framework", describe_framework(scene)});
  sections.push_back({"Driver", describe_driver(scene, answer)});
  if (scene.needs != nullptr && !scene.needs->libraries.empty()) {
    sections.push_back({"Libraries", describe_libraries(scene, survey, hook)});
    if (!scene.needs->compiler.xla.is_absent)
      sections.push_back({"XLA's compiler", describe_compiler(scene, hook)});
  }
  sections.push_back(
      {"Folders searched, in order (those that exist)", describe_search(scene, survey)});
  return sections;
}

}  // namespace gpuready
