#include "analysis/diagnose/gpu_packages/own_loading.h"

#include <deque>
#include <mutex>

#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"

namespace gpuready {
namespace {

// Looks in one package after another, nearest first, and only until the file is found.
class RequiredPackageFiles {
 public:
  RequiredPackageFiles(const Machine& machine, const Python& python,
                       const GpuPackageAsFramework& package, const std::string& name)
      : machine_(machine), python_(python), waiting_{name} {
    for (const Framework* each : package.trainers()) append(seen_, each->info().packages);
  }

  std::optional<Path> find(const std::string& library) {
    const std::lock_guard held(lock_);
    for (;; read_next()) {
      for (const Path& file : files_[lower(library)]) {
        if (machine_.exists(file)) return file;
      }
      if (waiting_.empty()) return std::nullopt;
    }
  }

 private:
  void read_next() {
    const std::string name = waiting_.front();
    waiting_.pop_front();
    const auto package = has(seen_, name) ? std::nullopt : find_package(python_, name);
    if (!package) return;
    seen_.push_back(name);
    if (may_have_compiled_files(machine_, *package)) {
      for (const WheelRecordEntry& entry : compiled_files_of(machine_, *package)) {
        const Path file = package->site() / entry.path;
        files_[lower(file.name())].push_back(file);
      }
    }
    // cuda-toolkit is always required for its extras, which are NVIDIA's wheels.
    for (const Requirement& each : name == "cuda-toolkit"
                                       ? requirements_in_metadata(metadata_of(machine_, *package))
                                       : requirements_of(machine_, python_, *package))
      waiting_.push_back(each.name);
  }

  const Machine& machine_;
  const Python& python_;
  std::mutex
      lock_;  // the frameworks are diagnosed in another thread, and simulate this package too
  std::deque<std::string> waiting_;
  Strings seen_;
  std::map<std::string, Paths> files_;
};

// cuda-pathfinder takes a library from NVIDIA's wheels or conda, then from where the loader looks,
// and then from a toolkit. It loads cuBLASLt ahead of cuBLAS, and gives up at a file that it finds
// but cannot load.
class PathfinderSearch {
 public:
  PathfinderSearch(const Machine& machine, const Python& python) : machine_(&machine) {
    for (const SysPathEntry& folder : python.import_path) {
      for (const std::string& wheel : machine.list(folder.path / "nvidia"))
        early_.push_back(folder.path / "nvidia" / wheel);
    }
    append(early_, machine.folders_in("CONDA_PREFIX"));
    late_ = machine.folders_in("CUDA_PATH");
    append(late_, machine.folders_in("CUDA_HOME"));
  }

  // Empty where neither a wheel nor conda has the library.
  Path early_file(const std::string& name) const { return find_in(early_, name); }

  void load(SimulatedProcess& image, const std::string& name) const {
    if (!image.loaded(name) && !load_from(image, early_, name) &&
        !image.open(name, SimulatedProcess::kProgram).object)
      load_from(image, late_, name);
  }

 private:
  Path find_in(const Paths& roots, const std::string& name) const {
    for (const Path& root : roots) {
      for (const char* inside : {"lib", "lib64", "bin", "bin/x86_64"}) {
        if (machine_->exists(root / inside / name)) return root / inside / name;
      }
    }
    return {};
  }

  bool load_from(SimulatedProcess& image, const Paths& roots, const std::string& name) const {
    const Path file = find_in(roots, name);
    return !file.empty() && image.open(file.text(), SimulatedProcess::kProgram).object;
  }

  const Machine* machine_;
  Paths early_;
  Paths late_;
};

// Adds what `file` lacks to `ahead`, each library after those that it lacks in turn.
void find_what_it_lacks(const Path& file, SimulatedProcess process, RequiredPackageFiles& required,
                        Strings& tried, Paths& ahead) {
  const SimulatedProcess before = process;
  const auto opened = process.open(file.text(), SimulatedProcess::kProgram,
                                   SimulatedProcess::DlopenFailurePolicy::KeepTheRest,
                                   WindowsDllLoadContext::LoadingMechanism::Import);
  for (const SimulatedLoaderError& failure : opened.failures) {
    if (failure.kind != SimulatedLoaderError::Kind::NotFound || is_driver_library(failure.name) ||
        has(tried, failure.name))
      continue;
    tried.push_back(failure.name);
    if (const auto library = required.find(failure.name)) {
      find_what_it_lacks(*library, before, required, tried, ahead);
      ahead.push_back(*library);
    }
  }
}

void follow_pathfinder(const PathfinderSearch& search, const Machine& machine,
                       std::vector<LibraryRequiredByFramework>& libraries) {
  const auto cublas = std::ranges::find_if(libraries, [](const LibraryRequiredByFramework& each) {
    return stem_of(each.soname) == "cublas";
  });
  if (cublas != libraries.end()) {
    const LibraryRequiredByFramework light{replace_all(cublas->soname, "cublas", "cublasLt"),
                                           cublas->when};
    if (std::ranges::count(libraries, light.soname, &LibraryRequiredByFramework::soname) == 0 &&
        !search.early_file(light.soname).empty())
      libraries.insert(cublas, light);
  }
  for (LibraryRequiredByFramework& each : libraries) {
    if (is_driver_library(each.soname) || !each.opened_by.empty()) continue;
    const Path file = search.early_file(each.soname);
    if (file.empty() || machine.binary(file)) continue;
    each.file = file;
    // An import that asks for cuTENSOR gets this one first, even where cuTENSOR is absent.
    if (stem_of(each.soname) == "cublasLt")
      each.when = LibraryRequiredByFramework::NeededWhen::Listing;
  }
}

bool uses_pathfinder(const Machine& machine, const Python& python,
                     const InstalledPackage& installed) {
  return std::ranges::any_of(
      requirements_of(machine, python, installed),
      [](const Requirement& each) { return each.name == "cuda-pathfinder"; });
}

// A DLL has no RUNPATH, so a package that loads one by its path has Windows search its folder too.
Paths dlls_beside(const Machine& machine, const Paths& modules) {
  Paths dlls;
  for (const Path& module : machine.is_windows() ? modules : Paths()) {
    const BinaryFileInfoOrError file = machine.binary(module);
    for (const std::string& name : file ? (*file)->needed : Strings()) {
      if (machine.is_file(module.parent() / name)) dlls.push_back(module.parent() / name);
    }
  }
  return dlls;
}

}  // namespace

void follow_own_loading(const GpuPackageAsFramework& package, const Machine& machine,
                        const Python& python, FrameworkInstallation& installation) {
  const InstalledPackage& installed = installation.package.value();
  const auto required =
      std::make_shared<RequiredPackageFiles>(machine, python, package, installed.name);
  std::optional<PathfinderSearch> pathfinder;
  if (uses_pathfinder(machine, python, installed)) pathfinder.emplace(machine, python);
  if (pathfinder) follow_pathfinder(*pathfinder, machine, installation.libraries);
  Strings linked;
  Strings opened;
  // cuSPARSE and cuFFT need it, and do not all say where it is.
  if (pathfinder) linked.push_back(soname_of("nvJitLink", installation.cuda.first(1).text()));
  for (const LibraryRequiredByFramework& each : installation.libraries) {
    if (!is_driver_library(each.soname) && each.opened_by.empty())
      (each.when == LibraryRequiredByFramework::NeededWhen::Listing ? linked : opened)
          .push_back(each.soname);
  }
  const auto ahead_of = [required](const SimulatedProcess& process, const Path& file) {
    Strings tried;
    Paths ahead;
    find_what_it_lacks(file, process, *required, tried, ahead);
    return ahead;
  };
  installation.loaded_ahead_of = ahead_of;
  installation.prepare_import = [=](SimulatedProcess& process) {
    for (const std::string& name : pathfinder ? linked : Strings()) pathfinder->load(process, name);
  };
  const Paths beside = dlls_beside(machine, installation.gpu_modules);
  installation.prepare_gpu_modules = [=](SimulatedProcess& process) {
    for (const Path& dll : beside) process.open(dll.text(), SimulatedProcess::kProgram);
    for (const std::string& name : opened) {
      if (pathfinder) pathfinder->load(process, name);
      const auto library = process.loaded(name) ? std::nullopt : required->find(name);
      if (!library) continue;
      for (const Path& each : ahead_of(process, *library))
        process.open(each.text(), SimulatedProcess::kProgram);
      process.open(library->text(), SimulatedProcess::kProgram);
    }
  };
}

}  // namespace gpuready
