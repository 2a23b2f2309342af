// Simulates the library loads that importing the framework and using a GPU would make.
#pragma once

#include "analysis/diagnose/check_context.h"
#include "system/loader/process_image.h"

namespace gpuready {

// The link-time name, which some cuDNN 8 releases open at their first convolution.
inline constexpr const char* kUnversionedDriver = "libcuda.so";

struct DiagnosedLibraryProblem {
  enum class Kind {
    Absent,
    Unusable,
    Mixed,
    RuntimeTooOld,
    TooOld,
    CudnnTooOld,
    CudnnDropsGpu,
    StackRefused
  };
  enum class FailureStage { Import, Listing, FirstUse };

  Kind kind = Kind::Absent;
  FailureStage stage = FailureStage::Listing;
  std::string soname;  // the library at fault, which may be a dependency of the one asked for
  Path file;           // empty if Absent
  LibrarySearchRule rule;
  Path needed_by;
  std::string detail;  // the rest of a sentence that starts with the file's name
  std::string lacks;   // the missing symbol or symbol version
  std::vector<FileRejectedByLoader> passed_over;
  bool is_rarely_met = false;  // ordinary training does not get that far
};

using DiagnosedLibraryProblems = std::vector<DiagnosedLibraryProblem>;

// Another framework in the same process.
struct OtherFrameworkInProcess {
  enum class ImportOrder { ImportedFirst, ImportedNext, UsedFirst };

  const FrameworkInSharedProcess* other_framework = nullptr;
  ImportOrder turn = ImportOrder::ImportedFirst;
};

class LibraryLoadSimulation {
 public:
  // Simulates only the import, so that the driver can start while open_libraries does the rest.
  LibraryLoadSimulation(const DoctorCheckInputs& context, const Paths& preloads,
                        const OtherFrameworkInProcess& shared_process = {});
  // The same process started again with other preloads. It shares what is known of the folders.
  LibraryLoadSimulation restarted(const Paths& preloads) const {
    return {*context_, start_, preloads, shared_process_};
  }
  void open_libraries();
  // New cuDNN releases drop old GPUs, so this part needs the driver's answer.
  void check_cudnn_supports(const std::vector<Gpu>& gpus);

  // The file that the framework's own dlopen of `soname` gets, or would get.
  std::optional<LibraryInSimulatedProcess> file_for(const std::string& soname) const;
  std::vector<LibrarySearchFolder> places() const { return image_.places(caller_); }
  bool has_preloads() const { return has_preloads_; }
  const SimulatedProcess& image() const { return image_; }
  // The process just before the first of the framework's own files is loaded.
  const SimulatedProcess& before_own_files() const {
    return before_own_files_ ? *before_own_files_ : start_;
  }
  const Version& cudnn_version() const { return cudnn_version_; }

  const DiagnosedLibraryProblems& faults() const { return faults_; }
  const DiagnosedLibraryProblem* fault_of(const std::string& soname) const;
  bool fails_at(DiagnosedLibraryProblem::FailureStage stage) const;

  // The process once the framework has been imported. It is simulated once for all its extensions.
  static const SimulatedProcess& after_import(const Machine& machine, const Python& python,
                                              const FrameworkInSharedProcess& framework);

 private:
  // If `is_whole` is false, the survey stops after the import.
  LibraryLoadSimulation(const DoctorCheckInputs& context, const SimulatedProcess& start,
                        const Paths& preloads, const OtherFrameworkInProcess& shared_process,
                        bool is_whole = true);

  static SimulatedProcess process_at_start(const DoctorCheckInputs& context);
  // Loads the module, or the first of its alternatives that has all it needs.
  void load_module(const Path& module, WindowsDllLoadContext::LoadingMechanism asker,
                   DiagnosedLibraryProblem::FailureStage stage);
  void load_other_framework();
  void import_framework();
  void load_gpu_modules();
  void check_loaded_versions();
  void compare_unversioned_symbols();
  void open(const std::string& name, std::size_t caller,
            DiagnosedLibraryProblem::FailureStage stage);
  void record(const SimulatedLoaderError& failure, DiagnosedLibraryProblem::FailureStage stage);
  void add(DiagnosedLibraryProblem fault);
  void blame_loaded(DiagnosedLibraryProblem::Kind kind, const std::string& soname,
                    std::string detail);
  void check_cudnn_version();
  void open_delayed_imports();
  bool is_opened(const LibraryRequiredByFramework& library,
                 const LibraryInSimulatedProcess& opener) const;

  const DoctorCheckInputs* context_;
  SimulatedProcess start_;
  SimulatedProcess image_;
  std::optional<SimulatedProcess> before_own_files_;  // kept only for an extension
  Path caller_file_;
  OtherFrameworkInProcess shared_process_;
  bool has_preloads_;
  std::size_t caller_ = SimulatedProcess::kProgram;
  Version cudnn_version_;
  DiagnosedLibraryProblems faults_;
};

// The soname of the cuDNN that the framework opens.
std::string cudnn_soname(const FrameworkInstallation& installation);

}  // namespace gpuready
