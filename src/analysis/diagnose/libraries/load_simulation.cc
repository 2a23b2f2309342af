#include "analysis/diagnose/libraries/load_simulation.h"

#include "analysis/diagnose/checks.h"
#include "analysis/diagnose/libraries/cudnn_files.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

using Stage = DiagnosedLibraryProblem::FailureStage;

bool is_runtime_version(std::string_view version) {
  return version.starts_with("GLIBC") || version.starts_with("CXXABI") ||
         version.starts_with("GCC_");
}

// Python's own zlib module is imported first, and so decides which libz the process has.
std::optional<Path> zlib_module(const Machine& machine, const Python& python) {
  const Path folder = python.standard_library / "lib-dynload";
  const Strings names = machine.list(folder);
  const auto* name =
      first_where(names, [](const std::string& each) { return each.starts_with("zlib."); });
  return name == nullptr ? std::nullopt : std::optional(folder / *name);
}

// Such a library has all that the package needs of it, so thousands of symbols need not be read.
bool is_from_required_wheel(const DoctorCheckInputs& context, const Path& file) {
  const CudaLibraryCatalogEntry* library = cuda_library(context.catalog(), file.name());
  const FrameworkInstallation& installation = *context.installation;
  const std::string name = library == nullptr ? "" : library->wheel_for(installation.cuda);
  const auto wheel = find_package(*context.python, name);
  if (!wheel || std::ranges::none_of(installation.gpu_wheels, [&](const Requirement& each) {
        return each.name == name && each.range.floor() == wheel->version;
      }))
    return false;
  // The wheel for another CUDA may have overwritten the file.
  return std::ranges::any_of(
      compiled_files_of(context.machine, *wheel), [&](const WheelRecordEntry& each) {
        return each.size == std::to_string(context.machine.info(file).size) &&
               context.machine.same_file(wheel->site() / each.path, file);
      });
}

SimulatedProcess python_at_start(const DoctorCheckInputs& context) {
  if (context.python == nullptr) return {context.machine, Path()};
  const Python& python = *context.python;
  ProgramDllSettings program{python.is_from_store, python.version >= Version{3, 8}};
  const Path base = python.program.parent();
  if (context.machine.is_windows() && context.machine.is_folder(base / "conda-meta")) {
    for (const char* inside :
         {"Library/bin", "Library/usr/bin", "Library/mingw-w64/bin", "Scripts", "bin"})
      program.dll_folders.push_back(base / inside);
  }
  return {context.machine, python.program, program};
}

}  // namespace

std::string cudnn_soname(const FrameworkInstallation& installation) {
  return soname_of("cudnn", installation.cudnn.first(1).text(), installation.copy.path.flavour());
}

LibraryLoadSimulation::LibraryLoadSimulation(const DoctorCheckInputs& context,
                                             const Paths& preloads,
                                             const OtherFrameworkInProcess& shared_process)
    : LibraryLoadSimulation(context, process_at_start(context), preloads, shared_process) {}

SimulatedProcess LibraryLoadSimulation::process_at_start(const DoctorCheckInputs& context) {
  const auto first =
      context.installation != nullptr ? context.installation->imported_first : nullptr;
  return first ? after_import(context.machine, *context.python, *first) : python_at_start(context);
}

const SimulatedProcess& LibraryLoadSimulation::after_import(
    const Machine& machine, const Python& python, const FrameworkInSharedProcess& framework) {
  if (!framework.after_import) {
    const DoctorCheckInputs context{machine, *framework.installation.framework,
                                    read_system(machine), &python, &framework.installation};
    framework.after_import =
        LibraryLoadSimulation(context, python_at_start(context), framework.preloads, {}, false)
            .image_;
  }
  return *framework.after_import;
}

void LibraryLoadSimulation::load_module(const Path& module,
                                        WindowsDllLoadContext::LoadingMechanism asker,
                                        Stage stage) {
  const auto open_in = [&](SimulatedProcess& image, const Path& file) {
    return image
        .open(file.text(), SimulatedProcess::kProgram,
              SimulatedProcess::DlopenFailurePolicy::KeepTheRest, asker)
        .failures;
  };
  const FrameworkInstallation& installation = *context_->installation;
  const auto load_in = [&](SimulatedProcess& image, const Path& file) {
    Paths files =
        installation.loaded_ahead_of ? installation.loaded_ahead_of(image, file) : Paths();
    files.push_back(file);
    std::vector<SimulatedLoaderError> failures;
    for (const Path& each : files) append(failures, open_in(image, each));
    return failures;
  };
  const Paths alternatives = installation.alternatives_to(module);
  const auto count_failures = [&](const Path& file) {
    SimulatedProcess trial = image_;
    return load_in(trial, file).size();
  };
  std::vector<std::size_t> counts;
  // Most modules have no alternative, and the first that loads is taken.
  while (alternatives.size() > std::max<std::size_t>(counts.size(), 1) && !has(counts, 0U))
    counts.push_back(count_failures(alternatives[counts.size()]));
  const Path& chosen = alternatives[std::ranges::min_element(counts) - counts.begin()];
  if (module == installation.caller) caller_file_ = chosen;
  for (const SimulatedLoaderError& failure : load_in(image_, chosen)) record(failure, stage);
}

LibraryLoadSimulation::LibraryLoadSimulation(const DoctorCheckInputs& context,
                                             const SimulatedProcess& start, const Paths& preloads,
                                             const OtherFrameworkInProcess& shared_process,
                                             bool is_whole)
    : context_(&context),
      start_(start),
      image_(start),
      shared_process_(shared_process),
      has_preloads_(!preloads.empty()) {
  const bool other_is_next =
      shared_process.turn == OtherFrameworkInProcess::ImportOrder::ImportedNext;
  if (!other_is_next) load_other_framework();
  Paths folders;
  for (const Path& library : preloads) add_once(folders, library.parent());
  image_.add_folders(folders);
  for (const Path& library : preloads) {
    for (const SimulatedLoaderError& failure :
         image_
             .open(library.text(), SimulatedProcess::kProgram,
                   SimulatedProcess::DlopenFailurePolicy::Unload,
                   WindowsDllLoadContext::LoadingMechanism::Ctypes)
             .failures) {
      if (failure.stops_process) record(failure, Stage::Import);  // the hook survives the others
    }
  }
  if (context.installation == nullptr) return;
  caller_file_ = context.installation->caller;
  import_framework();
  if (other_is_next) load_other_framework();
  if (is_whole) load_gpu_modules();
}

// The other framework's faults are left to its own survey.
void LibraryLoadSimulation::load_other_framework() {
  if (shared_process_.other_framework == nullptr) return;
  const FrameworkInstallation& installation = shared_process_.other_framework->installation;
  const DoctorCheckInputs context{context_->machine, *installation.framework, context_->system,
                                  context_->python, &installation};
  const bool is_used = shared_process_.turn == OtherFrameworkInProcess::ImportOrder::UsedFirst;
  LibraryLoadSimulation other_framework(context, image_, shared_process_.other_framework->preloads,
                                        {}, is_used);
  if (is_used) other_framework.open_libraries();
  image_ = std::move(other_framework.image_);
}

void LibraryLoadSimulation::import_framework() {
  Paths modules = context_->installation->native_modules;
  if (const auto zlib = zlib_module(context_->machine, *context_->python)) modules.push_back(*zlib);
  if (context_->installation->prepare_import) context_->installation->prepare_import(image_);
  if (context_->installation->extends != nullptr) before_own_files_ = image_;
  for (const std::string& name : context_->installation->runtime_libraries)
    load_module(context_->machine.path(name), WindowsDllLoadContext::LoadingMechanism::Ctypes,
                Stage::Import);
  for (const Path& module : modules)
    load_module(module, WindowsDllLoadContext::LoadingMechanism::Import, Stage::Import);
  compare_unversioned_symbols();
  // A plugin opens these from any of its modules, which all search alike.
  const Paths& own = context_->installation->native_modules;
  auto opener = image_.loaded_file(context_->installation->caller);
  if (!opener && !own.empty()) opener = image_.loaded_file(own.back());
  for (const LibraryRequiredByFramework& library : context_->installation->libraries) {
    if (library.is_opened_by_import && opener) image_.open(library.soname, *opener);
  }
}

void LibraryLoadSimulation::load_gpu_modules() {
  const FrameworkInstallation& installation = *context_->installation;
  if (installation.prepare_gpu_modules) installation.prepare_gpu_modules(image_);
  if (installation.extends != nullptr && installation.native_modules.empty())
    before_own_files_ = image_;
  for (const Path& module : installation.gpu_modules)
    load_module(module, WindowsDllLoadContext::LoadingMechanism::Library, Stage::Listing);
  caller_ = image_.loaded_file(caller_file_).value_or(SimulatedProcess::kProgram);
}

void LibraryLoadSimulation::compare_unversioned_symbols() {
  for (const auto& [user, soname, start] : context_->installation->unversioned_uses) {
    const auto index = image_.loaded(soname);
    if (!index) continue;
    const LibraryInSimulatedProcess& provider = image_[*index];
    if (is_from_required_wheel(*context_, provider.path)) continue;
    if (const auto symbol = context_->machine.unmet_symbol(user, {start}, image_.files())) {
      record({SimulatedLoaderError::Kind::SymbolMissing,
              soname,
              user,
              provider.path,
              *symbol,
              false,
              {},
              provider.rule},
             Stage::Import);
    }
  }
}

void LibraryLoadSimulation::open_libraries() {
  // If the framework's own files do not load, its search path is unknown.
  if (context_->installation == nullptr ||
      (caller_ == SimulatedProcess::kProgram && !caller_file_.empty()))
    return;
  CudnnPartLoader cudnn(
      context_->machine,
      cudnn_parts(context_->catalog(), context_->installation->cudnn.major_number()));
  for (const LibraryRequiredByFramework& library : context_->installation->libraries) {
    const auto opener = library.opened_by.empty() ? caller_ : image_.loaded(library.opened_by);
    if (!opener || !is_opened(library, image_[*opener])) continue;
    const Stage stage = library.when == LibraryRequiredByFramework::NeededWhen::Listing
                            ? Stage::Listing
                            : Stage::FirstUse;
    if (cudnn.takes(library.soname)) {
      for (const SimulatedLoaderError& failure : cudnn.open(image_, library.soname, *opener))
        record(failure, stage);
    } else {
      open(library.file.empty() ? library.soname : library.file.text(), *opener, stage);
    }
  }
  open_delayed_imports();
  check_cudnn_version();
  check_loaded_versions();
}

void LibraryLoadSimulation::check_loaded_versions() {
  for (const LibraryRequiredByFramework& library : context_->installation->libraries) {
    const auto index = library.oldest.known() ? image_.loaded(library.soname) : std::nullopt;
    const Version version =
        index ? version_of_library(*context_, *this, image_[*index]) : Version();
    if (!version.known() || version >= library.oldest) continue;
    // The library's other faults are only effects of being too old.
    std::erase_if(faults_, [&](const DiagnosedLibraryProblem& each) {
      return each.soname == library.soname;
    });
    blame_loaded(DiagnosedLibraryProblem::Kind::TooOld, library.soname,
                 format_text("is version {}, and {} refuses any below {}", version.text(),
                             context_->title(), library.oldest.text()));
    faults_.back().stage = Stage::Listing;
  }
}

bool LibraryLoadSimulation::is_opened(const LibraryRequiredByFramework& library,
                                      const LibraryInSimulatedProcess& opener) const {
  if (library.when == LibraryRequiredByFramework::NeededWhen::Optional) return false;
  // A DLL holds the whole name of each part that it opens.
  return library.opened_by.empty() || !context_->machine.is_windows() ||
         context_->machine.constant_after(opener.path, library.soname);
}

void LibraryLoadSimulation::open_delayed_imports() {
  for (std::size_t index = 0; index < image_.size(); ++index) {
    const std::shared_ptr<const BinaryFileInfo> file = image_[index].binary;
    for (const std::string& name : file->delay_needed) {
      if (cuda_library(context_->catalog(), file->soname) != nullptr &&
          (cuda_library(context_->catalog(), name) != nullptr || is_zlib(name)))
        open(name, index, Stage::FirstUse);
    }
  }
}

void LibraryLoadSimulation::open(const std::string& name, std::size_t caller, Stage stage) {
  for (const SimulatedLoaderError& failure : image_.open(name, caller).failures)
    record(failure, stage);
}

void LibraryLoadSimulation::record(const SimulatedLoaderError& failure, Stage stage) {
  DiagnosedLibraryProblem fault{.stage = stage,
                                .soname = context_->machine.path(failure.name).name(),
                                .file = failure.file,
                                .rule = failure.rule,
                                .needed_by = failure.needed_by,
                                .detail = failure.detail,
                                .passed_over = failure.passed_over};
  if (failure.kind == SimulatedLoaderError::Kind::Unusable) {
    fault.kind = DiagnosedLibraryProblem::Kind::Unusable;
  } else if (failure.kind == SimulatedLoaderError::Kind::StackRefused) {
    fault.kind = DiagnosedLibraryProblem::Kind::StackRefused;
  } else if (failure.kind != SimulatedLoaderError::Kind::NotFound) {
    fault.kind = is_runtime_version(failure.detail) ? DiagnosedLibraryProblem::Kind::RuntimeTooOld
                                                    : DiagnosedLibraryProblem::Kind::Mixed;
    fault.lacks = failure.detail;
    fault.detail =
        format_text("lacks {}, which {} needs", failure.detail, failure.needed_by.name());
  } else if (context_->installation != nullptr && is_of_cudnn(failure.needed_by.name())) {
    // cuDNN's builds for different CUDAs share their file names.
    const auto other_major = [&](const LibraryRequiredByFramework& each) {
      return stem_of(each.soname) == stem_of(fault.soname) && each.soname != fault.soname;
    };
    const auto cudnn = image_.loaded(cudnn_soname(*context_->installation));
    if (cudnn && cuda_library(context_->catalog(), fault.soname) != nullptr &&
        first_where(context_->installation->libraries, other_major) != nullptr) {
      fault = {.kind = DiagnosedLibraryProblem::Kind::Mixed,
               .stage = stage,
               .soname = cudnn_soname(*context_->installation),
               .file = image_[*cudnn].path,
               .rule = image_[*cudnn].rule,
               .detail = format_text("is a cuDNN for another CUDA: it needs {}", fault.soname)};
    }
  }
  add(std::move(fault));
}

// A library keeps its first fault, unless only a later one stops ordinary training.
void LibraryLoadSimulation::add(DiagnosedLibraryProblem fault) {
  const Strings rare =
      context_->installation == nullptr ? Strings() : context_->installation->rarely_used_libraries;
  fault.is_rarely_met = fault.stage == Stage::FirstUse &&
                        (has(rare, fault.soname) || has(rare, fault.needed_by.name()));
  std::erase_if(faults_, [&](const DiagnosedLibraryProblem& each) {
    return each.soname == fault.soname && each.is_rarely_met && !fault.is_rarely_met;
  });
  if (fault_of(fault.soname) == nullptr) faults_.push_back(std::move(fault));
}

void LibraryLoadSimulation::blame_loaded(DiagnosedLibraryProblem::Kind kind,
                                         const std::string& soname, std::string detail) {
  const auto index = image_.loaded(soname);
  if (!index) return;
  add({.kind = kind,
       .stage = Stage::FirstUse,
       .soname = soname,
       .file = image_[*index].path,
       .rule = image_[*index].rule,
       .detail = std::move(detail)});
}

void LibraryLoadSimulation::check_cudnn_version() {
  const Machine& machine = context_->machine;
  const FrameworkInstallation& installation = *context_->installation;
  const auto main = image_.loaded(cudnn_soname(installation));
  if (!main) return;
  const Strings parts = cudnn_parts(context_->catalog(), installation.cudnn.major_number(),
                                    machine.host().path_flavour);
  if (parts.empty()) cudnn_version_ = version_of_whole_cudnn(machine, image_[*main].path);
  for (const std::string& part : parts) {
    const auto index = image_.loaded(part);
    const Version version =
        index ? version_of_cudnn_part(machine, image_[*index].path, part) : Version();
    if (!cudnn_version_.known()) cudnn_version_ = version;
    if (version.known() && version != cudnn_version_) {
      blame_loaded(DiagnosedLibraryProblem::Kind::Mixed, part,
                   format_text("is from cuDNN {}, but other parts are from {}", version.text(),
                               cudnn_version_.text()));
    }
  }
  if (cudnn_version_.known() && cudnn_version_.first(2) < installation.cudnn.first(2)) {
    blame_loaded(DiagnosedLibraryProblem::Kind::CudnnTooOld, cudnn_soname(installation),
                 format_text("is cuDNN {}", cudnn_version_.text()));
  }
  // cuDNN's DLLs for CUDA 11 and 12 have the same names, and each opens its own cuBLAS.
  if (const auto first =
          machine.is_windows() && !parts.empty() ? image_.loaded(parts[0]) : std::nullopt) {
    const std::string rest =
        machine.constant_after(image_[*first].path, "cublasLt64_").value_or("");
    if (to_int(before(rest, ".dll")))
      open(format_text("cublasLt64_{}.dll", before(rest, ".dll")), *first, Stage::FirstUse);
  }
  const auto convolution = image_.loaded("libcudnn_cnn_infer.so.8");
  if (convolution && opens_unversioned_driver(context_->catalog(), cudnn_version_) &&
      image_.loaded(context_->driver_name())) {
    open(kUnversionedDriver, *convolution, Stage::FirstUse);
  }
}

void LibraryLoadSimulation::check_cudnn_supports(const std::vector<Gpu>& gpus) {
  // Work goes to the first GPU.
  if (!gpus.empty() && cudnn_version_.known() &&
      !architecture_of(context_->catalog(), gpus.front().capability).runs_cudnn(cudnn_version_)) {
    blame_loaded(DiagnosedLibraryProblem::Kind::CudnnDropsGpu,
                 cudnn_soname(*context_->installation),
                 format_text("is cuDNN {}", cudnn_version_.text()));
  }
}

std::optional<LibraryInSimulatedProcess> LibraryLoadSimulation::file_for(
    const std::string& soname) const {
  if (const auto index = image_.loaded(soname)) return image_[*index];
  const LibrarySearchResult found = image_.search(soname, caller_);
  if (found.candidate.verdict != LibraryFileLoadability::LoaderDecision::Usable)
    return std::nullopt;
  return LibraryInSimulatedProcess{found.path, found.rule, found.candidate.binary};
}

const DiagnosedLibraryProblem* LibraryLoadSimulation::fault_of(const std::string& soname) const {
  return first_where(faults_, [&](const DiagnosedLibraryProblem& each) {
    return each.soname == soname || (is_dll(soname) && equal_but_for_case(each.soname, soname));
  });
}

bool LibraryLoadSimulation::fails_at(Stage stage) const {
  return first_where(faults_, [&](const DiagnosedLibraryProblem& each) {
           return each.stage == stage;
         }) != nullptr;
}

}  // namespace gpuready
