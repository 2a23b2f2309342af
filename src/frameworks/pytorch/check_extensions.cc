// Holds the compiled files of other packages against the installed torch's symbols.
#include "analysis/diagnose/advice.h"
#include "analysis/diagnose/library_copies.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/pytorch/parts.h"

namespace gpuready::pytorch {
namespace {

// Of a package with more, the first are taken to speak for all.
constexpr std::size_t kMostFiles = 40;

// Functions, methods, virtual tables and type records of its namespaces, and its C interface.
Strings starts_of_own_symbols() {
  Strings starts = {"aoti_torch_", "torch_", "THP"};
  for (const char* kind : {"_ZN", "_ZNK", "_ZTVN", "_ZTIN"}) {
    for (const char* space : {"2at", "3c10", "5torch", "6caffe2"})
      starts.push_back(phrase("{}{}", kind, space));
  }
  return starts;
}

bool is_of_torch(const std::string& soname) {
  const std::string stem = stem_of(soname);
  return has(Strings{"c10", "c10_cuda", "torch", "torch_cpu", "torch_python"}, stem) ||
         stem.starts_with("torch_cuda");
}

// What the file needs that nothing here gives it. A library of any other kind may be optional, or
// be loaded ahead of it by the package's own code.
std::optional<std::string> what_it_lacks(const Examination& exam, const Path& file) {
  const Scene& scene = exam.scene();
  const BinaryAnswer binary = scene.machine.binary(file);
  const auto bears_on_it = [](const std::string& name) {
    return is_of_torch(name) || cuda_library(name) != nullptr;
  };
  if (!binary || std::ranges::none_of((*binary)->needed, bears_on_it)) return std::nullopt;
  ProcessImage image = exam.survey().image();
  const auto opened = image.open(file.text(), ProcessImage::kProgram,
                                 ProcessImage::OnFailure::KeepTheRest, Load::Asker::Import);
  for (const LoadFailure& failure : opened.failures) {
    const bool is_absent = failure.kind == LoadFailure::Kind::NotFound;
    if (is_of_torch(failure.name) &&
        (!is_absent || !scene.machine.exists(scene.needs->core / "lib" / failure.name)))
      return is_absent ? failure.name : failure.detail;
    if (is_absent && stem_of(failure.name) == "cudart" &&
        LibraryCopies(scene).usable(failure.name).empty())
      return failure.name;
  }
  if (!opened.failures.empty() || std::ranges::none_of((*binary)->needed, is_of_torch))
    return std::nullopt;
  return scene.machine.unmet_symbol(file, starts_of_own_symbols(), image.files());
}

// Some packages hold one file for each release of torch or CUDA, and choose among them.
std::string without_release_numbers(const std::string& file) {
  std::string kept;
  for (const char c : file) {
    const auto ends_it = [&](const char* word) { return kept.ends_with(word); };
    if (!is_digit(c) ||
        std::ranges::none_of(std::array{"torch", "pt", "cuda", "cu", "ffmpeg", "core", "ops"},
                             ends_it))
      kept += c;
  }
  return kept;
}

// Reading every package's files would take too long. An extension speaks of torch in its name, its
// requirements or its description, unless it was compiled on the spot.
bool may_be_extension(const Machine& machine, const Package& package) {
  if (package.name.starts_with("nvidia-") || package.name == "torch" || package.name == "triton" ||
      has(framework().profile().companions, package.name))
    return false;
  const std::string wheel = machine.text(package.dist_info / "WHEEL");
  if (!contains(wheel, "linux") && !contains(wheel, "-win_")) return false;
  if (contains(wheel, "-linux_") && installer_of(machine, package) != "conda") return true;
  return contains(lower(metadata_of(machine, package)), "torch");
}

}  // namespace

std::string Misfit::evidence(const Scene& scene) const {
  return phrase("{} needs {}, which {} does not have.", scene.show(file), lacks,
                scene.needs->name());
}

std::optional<Misfit> find_misfit(const Examination& exam, const Package& package) {
  const Machine& machine = exam.scene().machine;
  std::map<std::string, Strings> alternatives;
  const std::string record = machine.text(package.dist_info / "RECORD");
  for (const std::string_view line : lines(record)) {
    const std::string file(before(line, ","));
    if (file.ends_with(machine.is_windows() ? ".pyd" : ".so") && alternatives.size() < kMostFiles)
      alternatives[without_release_numbers(file)].push_back(file);
  }
  for (const auto& [name, files] : alternatives) {
    std::optional<Misfit> misfit;
    for (const std::string& file : files) {
      const Path path = package.site() / file;
      const auto lacks = machine.exists(path) ? what_it_lacks(exam, path) : std::nullopt;
      misfit = lacks ? std::optional(Misfit{path, *lacks, !contains(file, "/")}) : std::nullopt;
      if (!misfit) break;
    }
    if (misfit) return misfit;
  }
  return std::nullopt;
}

Findings check_extensions(const Examination& exam) {
  const Scene& scene = exam.scene();
  const Needs& needs = *scene.needs;
  Findings findings;
  for (const auto& [name, package] : all_packages(*scene.python)) {
    const auto misfit =
        may_be_extension(scene.machine, package) ? find_misfit(exam, package) : std::nullopt;
    if (!misfit) continue;
    // A package may guard the loading of a file inside it. One at the top is a module of its own.
    Finding& finding = findings.emplace_back(Finding{
        .code = "package-conflict",
        .severity = misfit->is_top_level ? Severity::Error : Severity::Warning,
        .summary = phrase(
            "{} {} was compiled for another PyTorch or CUDA, so its compiled code does not load.",
            name, package.version.text()),
        .subjects = {name, package.version.text(), misfit->lacks},
        .evidence = {misfit->evidence(scene)},
        .remedy = phrase("If you do not use it, uninstall it. Otherwise take its build for PyTorch "
                         "{} with CUDA {}, "
                         "or compile it again here, with no cached wheel.",
                         needs.version.first(2).text(), needs.cuda.first(2).text()),
        .doubt = phrase("{} cannot {}", name,
                        misfit->is_top_level ? "be imported" : "load its compiled code")});
    for (const Requirement& each : requirements_of(scene.machine, *scene.python, package)) {
      const auto made_for = each.name == "torch" ? each.range.floor() : std::nullopt;
      if (!made_for || each.range.allows(needs.version) ||
          made_for->first(2) == needs.version.first(2))
        continue;
      finding.evidence.push_back(phrase("It asks for {}.", each.text()));
      finding.remedy += "\nOr install it beside the PyTorch that it is for:\n" +
                        new_environment_command(framework(), *made_for);
    }
  }
  return findings;
}

}  // namespace gpuready::pytorch
