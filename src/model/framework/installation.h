// What an installed framework needs from the machine.
#pragma once

#include <algorithm>

#include "foundation/formats/fatbin.h"
#include "model/framework/build.h"
#include "model/python/import_path.h"
#include "model/python/packages.h"
#include "system/loader/process_image.h"

namespace gpuready {

struct LibraryRequiredByFramework {
  enum class NeededWhen {
    Listing,   // without it no GPU is listed
    FirstUse,  // a GPU is listed, and an ordinary operation then fails
    Optional,  // never a problem, but worth including in a repair
  };

  std::string soname;
  NeededWhen when = NeededWhen::Listing;
  std::string opened_by;             // another needed library; empty for the framework itself
  bool is_opened_by_import = false;  // the import tries to load it, and continues if that fails
  Version oldest;                    // the oldest version that the framework accepts
  Path file;                         // if it is set, no other copy is tried
};

struct PtxasOrLibdeviceSearchLocation {
  enum class Kind { Path, Flag, Root };  // PATH, --xla_gpu_cuda_data_dir, a fixed folder

  Kind kind = Kind::Root;
  Path root;
};

// A variable from which XLA reads flags.
struct XlaFlagsVariable {
  std::string foreign_prefix;  // of the flags that belong in another variable
  std::string name = "XLA_FLAGS";
  std::string known_flag = "xla_dump_to";  // one that every release has
  bool stops_training = true;              // ordinary training reads it
};

struct PtxasAndLibdeviceSearchRules {
  bool needed_to_train = false;
  std::vector<PtxasOrLibdeviceSearchLocation> ptxas;  // empty where it needs none
  std::vector<PtxasOrLibdeviceSearchLocation> libdevice;
  VersionRange ptxas_accepted;  // others are skipped
  bool looks_in_wheel = false;
  XlaCompilerTraits xla;
  std::string root_variable;  // a variable that names the first place, instead of XLA's flag
  Paths libraries;            // those that may hold XLA
  std::vector<XlaFlagsVariable> flag_variables;
};

// A module that the import loads.
struct ModuleImportedByFramework {
  std::string module;
  std::string package;     // empty for the standard library
  bool essential = false;  // the import fails without it
  std::string through;     // the requirement that brings it, if it is not one itself
};

// Versions of another package with which the import fails.
struct ImportBreakingVersions {
  std::string package;
  VersionRange breaks;
  VersionRange works;
  std::string symptom;
  std::optional<Requirement> only_with;  // the import fails only if this is installed too
};

// A package that is imported only if it is there, and then checks the version of another.
struct VersionCheckingOptionalImport {
  std::string package;
  std::string checks_version_of;
};

// A dependency that has broken the import before.
struct DependencyWithImportBreakHistory {
  std::string package;
  Version newest_series;  // the newest that was tested with this release
};

// An installed package that is made for some releases of the framework only.
struct FrameworkAddOnPackage {
  InstalledPackage package;
  VersionRange made_for;
  std::string effect;                    // what happens with any other release
  std::optional<VersionRange> suitable;  // its own versions for this release, where those are known
  std::string also_needs;                // a package that its METADATA leaves out
};

// A package that cannot be imported after the framework, because it then gets the framework's
// symbols instead of its own.
struct SymbolClashingPackage {
  Requirement package;
  std::string imported_by;  // a framework's module
  std::string library;      // the library that both contain
};

struct FrameworkInSharedProcess;

struct FrameworkInstallation {
  const Framework* framework = nullptr;
  Version version;
  ModuleLocation copy;
  Path core;                                // the folder of its compiled files
  std::vector<InstalledPackage> packages;   // those that claim this copy; several are a conflict
  std::optional<InstalledPackage> package;  // the one whose files are there
  bool installed_by_conda = false;
  bool official_wheel = false;
  std::string other_gpu_support;  // a sentence, where it reaches a GPU without CUDA
  Version built_for_python;

  std::optional<bool> gpu_build;
  std::string cpu_build_sign;  // continues "the package ..."
  std::string gpu_package;     // the name under which this version has CUDA support
  Strings cpu_instructions;

  Strings runtime_libraries;  // the import first loads these by name
  Paths native_modules;       // loaded by the import, in order
  // What the import does first, so that `native_modules` find their libraries.
  std::function<void(SimulatedProcess&)> prepare_import;
  Paths gpu_modules;  // loaded when a program first asks for a GPU
  std::function<void(SimulatedProcess&)> prepare_gpu_modules;
  // Libraries whose symbols have no versions, and so are compared by name.
  struct UnversionedSymbolUse {
    Path user;
    std::string soname;
    std::string symbol_start;
  };
  std::vector<UnversionedSymbolUse> unversioned_uses;
  Path caller;            // the file that calls dlopen
  Strings hook_triggers;  // modules imported just before any compiled module
  std::vector<LibraryRequiredByFramework> libraries;
  Strings rarely_used_libraries;        // those of `libraries` that ordinary training does without
  std::vector<Requirement> gpu_wheels;  // NVIDIA's, as the package itself asks for them
  Strings plugins;                      // more packages of this build, removed together with it
  Version cuda;
  Version cudnn;  // the oldest that it accepts

  GpuCode gpu_code;  // empty where it is not known
  int lowest_listed_capability = 0;
  bool lists_through_runtime = false;  // CUDA's runtime lists no GPU if the driver is too old
  bool bundles_cuda = false;           // NVIDIA's libraries are among its own files

  PtxasAndLibdeviceSearchRules compiler;
  std::vector<ModuleImportedByFramework> imports;
  std::vector<ImportBreakingVersions> import_breaks;
  std::vector<VersionCheckingOptionalImport> optional_imports;
  std::vector<DependencyWithImportBreakHistory> watched;
  std::vector<FrameworkAddOnPackage> add_ons;
  std::vector<SymbolClashingPackage> symbol_clashes;
  Strings harmless_log_topics;

  // These are for a GPU package.
  const Framework* extends = nullptr;  // the framework that it cannot run without
  // The framework that its import loads first. Null if there is none, or it is not installed.
  std::shared_ptr<const FrameworkInSharedProcess> imported_first;
  // For some of the modules above, all the files of which it takes the first that loads.
  std::map<std::string, Paths> alternatives;
  // The libraries that its Python code loads first, so that one of its modules finds them.
  std::function<Paths(const SimulatedProcess&, const Path& module)> loaded_ahead_of;
  Paths own_files;                 // all its compiled files
  bool cuda_may_be_newer = false;  // `cuda` is only the oldest that it could be for
  std::string not_checked;         // a sentence about what gpuready cannot tell

  Paths alternatives_to(const Path& module) const {
    const auto found = alternatives.find(module.text());
    return found == alternatives.end() ? Paths{module} : found->second;
  }
  bool loads(const std::string& soname) const {
    return std::ranges::count(libraries, soname, &LibraryRequiredByFramework::soname) != 0;
  }
  // Its title and version.
  std::string name() const;
  // Adds NVIDIA's libraries that a compiled file is linked to, and cuDNN's parts.
  void add_linked_libraries(const Machine& machine, const Path& user);
  // For a framework whose import fails under NumPy 2, where it was compiled for NumPy 1.
  void add_numpy_2_break();
  void add_cudnn(int major, LibraryRequiredByFramework::NeededWhen when);
};

// What a framework loads into a process that it shares with another.
struct FrameworkInSharedProcess {
  FrameworkInstallation installation;
  Paths preloads;                                        // of its hook
  mutable std::optional<SimulatedProcess> after_import;  // kept by LibraryLoadSimulation
};

}  // namespace gpuready
