// What torch.linalg, torch.compile, the build of an extension and a data loader need. Plain
// training needs none.
#include "analysis/diagnose/advice.h"
#include "analysis/diagnose/compiler_files.h"
#include "analysis/diagnose/library_copies.h"
#include "analysis/diagnose/library_packages.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/pytorch/parts.h"

namespace gpuready::pytorch {
namespace {

// Triton's own rule.
bool has_c_compiler(const Machine& machine) {
  const auto named = machine.variable("CC");
  if (!named) return machine.find_program("gcc") || machine.find_program("clang");
  return contains(*named, "/") ? machine.is_file(machine.absolute(*named))
                               : machine.find_program(*named).has_value();
}

Path python_header(const Python& python) {
  const Path& library = python.standard_library;
  return library.parent().parent() / "include" / library.name() / "Python.h";
}

std::string how_to_get_toolchain(const Scene& scene, bool compiler, bool headers) {
  const Python& python = *scene.python;
  if (python.kind == Python::Kind::Conda && !headers) {
    return "Install one with your system's package manager, or with conda:\n  " +
           scene.machine.line(
               {"conda", "install", "-p", python.prefix.text(), "-c", "conda-forge", "gcc"});
  }
  const Distribution distribution = read_distribution(scene.machine);
  // Any other Python comes with its headers.
  const bool is_systems = python.standard_library.parent().parent() == scene.machine.path("/usr");
  if (distribution.install.empty() ||
      (headers && (distribution.python_headers.empty() || !is_systems)))
    return "Install GCC, and the development files of this Python.";
  Strings packages = {distribution.install};
  if (compiler) packages.emplace_back("gcc");
  if (headers)
    packages.push_back(
        replace_all(distribution.python_headers, "{}", python.version.first(2).text()));
  return "Install what is missing, which needs root:\n  " +
         as_root(scene.machine, join(packages, " "));
}

std::optional<Requirement> unmet_triton(const Scene& scene) {
  const Needs& needs = *scene.needs;
  const auto triton = find_package(*scene.python, "triton");
  if (!triton || !needs.package || needs.installed_by_conda) return std::nullopt;
  for (const Requirement& each : requirements_of(scene.machine, *scene.python, *needs.package)) {
    if (each.name == triton->name && !each.range.allows(triton->version)) return each;
  }
  return std::nullopt;
}

// Triton compiles a small C module as it first starts.
std::optional<Finding> check_compile(Examination& exam) {
  const Scene& scene = exam.scene();
  if (scene.needs->version.first(1) < Version{2}) return std::nullopt;
  if (find_module(scene.machine, *scene.python, "triton").empty()) {
    exam.remarks.emplace_back(
        "torch.compile will not work on the GPU: it needs Triton, which is not installed.");
    return std::nullopt;
  }
  if (const auto unmet = unmet_triton(scene)) {
    exam.remarks.push_back(phrase("torch.compile may not work: it is made for {}.", unmet->text()));
    return std::nullopt;
  }
  constexpr int kOldestForTriton = 70;
  if (const std::vector<Gpu> gpus = exam.listed();
      !gpus.empty() && gpus[0].capability != 0 && gpus[0].capability < kOldestForTriton) {
    exam.remarks.emplace_back(
        "torch.compile will not work: Triton needs compute capability 7.0 or higher.");
    return std::nullopt;
  }
  if (scene.machine.is_windows()) return std::nullopt;
  const bool lacks_compiler = !has_c_compiler(scene.machine);
  const bool lacks_headers = !scene.machine.exists(python_header(*scene.python));
  if (!lacks_compiler && !lacks_headers) {
    exam.remarks.emplace_back(
        "torch.compile has what it needs: Triton, a C compiler and Python.h.");
    return std::nullopt;
  }
  Finding finding{.code = "toolchain-missing",
                  .severity = Severity::Warning,
                  .remedy = how_to_get_toolchain(scene, lacks_compiler, lacks_headers)};
  if (lacks_compiler) {
    finding.subjects.emplace_back("a C compiler");
    finding.evidence.emplace_back("Neither gcc nor clang is on PATH.");
    if (scene.machine.variable("CC")) {
      finding.evidence = {phrase("CC is {}, and there is no such program.",
                                 scene.machine.word(scene.machine.value_of("CC")))};
    }
  }
  if (lacks_headers) {
    finding.subjects.emplace_back("Python.h");
    finding.evidence.push_back(
        phrase("{} is not there.", scene.show(python_header(*scene.python))));
  }
  // setuptools takes a whole command line in CC, where Triton takes only a program.
  const bool blames_variable = lacks_compiler && scene.machine.variable("CC");
  finding.summary =
      phrase("torch.compile {}will fail, for want of {}.",
             blames_variable ? "" : "and the build of an extension ", in_words(finding.subjects));
  if (blames_variable) blame_variable(scene, finding, "CC");
  return finding;
}

// As torch.utils.cpp_extension finds it. The variable's name is empty where none chose it.
std::pair<Path, std::string> cuda_home(const Machine& machine) {
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!machine.value_of(name).empty()) return {machine.absolute(machine.value_of(name)), name};
  }
  if (const auto nvcc = machine.find_program("nvcc")) return {nvcc->parent().parent(), ""};
  if (!machine.is_windows()) return {machine.path("/usr/local/cuda"), ""};
  const Paths toolkits = system_toolkits(machine, {});
  return {toolkits.empty() ? Path() : toolkits.back(), ""};
}

// Unknown for a wrapper script. Nullopt where there is none.
std::optional<Version> nvcc_in(const Machine& machine, const Path& root) {
  const auto nvcc =
      root.empty() ? std::nullopt : ptxas_at(machine, root / machine.program_name("bin/nvcc"));
  return nvcc ? std::optional(nvcc->version) : std::nullopt;
}

std::optional<Finding> check_nvcc(Examination& exam) {
  const Scene& scene = exam.scene();
  const int major = scene.needs->cuda.major_number();
  const auto [root, variable] = cuda_home(scene.machine);
  const auto nvcc = nvcc_in(scene.machine, root);
  if (!nvcc) {
    exam.remarks.push_back(
        phrase("To build a CUDA extension you would need nvcc {}, and none was found.", major));
  } else if (nvcc->major_number() == major) {
    exam.remarks.push_back(
        phrase("nvcc {} suits it for building a CUDA extension.", nvcc->first(2).text()));
  }
  if (!nvcc || !nvcc->known() || nvcc->major_number() == major) return std::nullopt;
  Finding finding{
      .code = "toolkit-mismatch",
      .severity = Severity::Warning,
      .summary = phrase("Building a CUDA extension will fail: nvcc is from CUDA {}, and this "
                        "PyTorch needs {}. Training does not use nvcc.",
                        nvcc->first(2).text(), major),
      .subjects = {"nvcc", nvcc->first(2).text()},
      .evidence = {phrase("PyTorch takes the toolkit in {}{}.", scene.show(root),
                          variable.empty() ? "" : ", through " + variable)},
      .remedy = phrase(
          "Only if you build extensions: install CUDA Toolkit {}, and set CUDA_HOME to its folder.",
          scene.needs->cuda.first(2).text())};
  for (const Path& toolkit : system_toolkits(scene.machine, scene.needs->cuda)) {
    if (nvcc_in(scene.machine, toolkit).value_or(Version()).major_number() != major) continue;
    finding.remedy = "Before you build one, choose the toolkit that suits it:\n  " +
                     assignment(scene.machine, "CUDA_HOME", toolkit.text());
    break;
  }
  return finding;
}

// torch.linalg has a library of its own, which is loaded at its first use on a GPU.
std::optional<Finding> check_linear_algebra(const Examination& exam) {
  const Scene& scene = exam.scene();
  const Path user = scene.needs->core / "lib/libtorch_cuda_linalg.so";
  if (!scene.machine.exists(user)) return std::nullopt;
  ProcessImage image = exam.survey().image();
  for (const LoadFailure& failure : image.open(user.text(), ProcessImage::kProgram).failures) {
    if (cuda_library(failure.name) == nullptr) continue;
    const bool is_absent = failure.kind == LoadFailure::Kind::NotFound;
    const bool is_damaged = failure.kind == LoadFailure::Kind::Unusable;
    Finding finding{.code = is_absent    ? "library-missing"
                            : is_damaged ? "library-unreadable"
                                         : "library-mixed",
                    .severity = Severity::Warning,
                    .summary = phrase("{} does not load, so torch.linalg will fail on the GPU.",
                                      title_of(failure.name)),
                    .subjects = {failure.name},
                    .evidence = {is_absent ? phrase("{} needs {}, which is not where it looks.",
                                                    failure.needed_by.name(), failure.name)
                                           : phrase("{} {}{}.", scene.show(failure.file),
                                                    is_damaged ? "" : "lacks ", failure.detail)},
                    .remedy = phrase("Reinstall the package that provides {}.", failure.name)};
    const LibraryFault fault{
        .kind = is_absent || is_damaged ? LibraryFault::Kind::Absent : LibraryFault::Kind::Mixed,
        .soname = failure.name,
        .file = failure.file,
        .needed_by = failure.needed_by};
    const auto cure = scene.needs->official_wheel ? download_for(scene, {fault}, {}) : std::nullopt;
    if (!failure.rule.variable().empty()) {
      blame_path_entry(scene, finding, failure.rule.variable(), failure.file.parent());
    } else if (cure && cure->packages) {
      offer(scene, finding, *cure, effect_of(*cure->packages));
    }
    return finding;
  }
  return std::nullopt;
}

// A data loader's workers hand their batches over through it. Docker's default is 64 MiB.
std::optional<Finding> check_shared_memory(const Scene& scene) {
  constexpr std::uint64_t kLeastMib = 256;
  const Path folder = scene.machine.path("/dev/shm");
  // With --target this is not the machine that will run it.
  const bool matters = !scene.machine.is_windows() && !scene.machine.host().assumed_gpu &&
                       scene.machine.is_folder(folder);
  const auto free = matters ? scene.machine.free_bytes(folder) : std::nullopt;
  if (!free || *free >> 20U >= kLeastMib) return std::nullopt;
  const Container container = scene.system.container;
  return Finding{
      .code = "shared-memory-low",
      .severity = Severity::Warning,
      .summary =
          "Shared memory is so small that a DataLoader with workers may die with a bus error.",
      .subjects = {"/dev/shm"},
      .evidence = {phrase("/dev/shm has {} MiB free.", *free >> 20U)},
      .remedy = (container == Container::Kubernetes
                     ? "Mount an emptyDir with `medium: Memory` at /dev/shm."
                 : container == Container::Docker || container == Container::Podman
                     ? phrase("Start the container with more:\n  {} run --shm-size=8g IMAGE",
                              container == Container::Docker ? "docker" : "podman")
                     : "Delete what fills it, or make it larger, which needs root:\n  " +
                           as_root(scene.machine, "mount -o remount,size=8G /dev/shm")) +
                "\nOr give the DataLoader num_workers=0."};
}

}  // namespace

Findings check_surroundings(Examination& exam) {
  Findings findings;
  for (auto& finding : {check_linear_algebra(exam), check_shared_memory(exam.scene()),
                        check_compile(exam), check_nvcc(exam)}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

}  // namespace gpuready::pytorch
