// All that shared code knows of a framework. Each one implements this in src/frameworks/NAME.
#pragma once

#include <array>
#include <mutex>

#include "foundation/formats/wheel_name.h"
#include "model/catalog/catalog.h"
#include "model/findings/report.h"
#include "model/framework/installation.h"
#include "system/platform/process.h"

namespace gpuready {

class DoctorCheckRunner;

// One of verify's checks that only this framework has. It runs after framework-gpu.
struct FrameworkSpecificVerifyCheck {
  std::string name;
  std::size_t fewest_gpus = 1;
};

// The facts that are the same for every release. A field that does not apply stays empty.
struct FrameworkInfo {
  std::string title;        // for sentences
  std::string name;         // for --framework, JSON and the log signatures
  std::string module;       // also its main package
  std::string short_name;   // for the folders that remedies suggest
  bool is_default = false;  // used where a SPEC names no framework
  // False for a GpuPackageAsFramework. resolve and setup do not support those.
  bool trains = true;
  Strings reads_data_for;  // beside these modules it may only load data, and needs no GPU

  Strings packages;               // each of which installs the module
  Strings gpu_packages;           // those that can be built with CUDA
  std::string conda_gpu_package;  // the package that makes conda choose a CUDA build
  std::string conda_package;      // conda's name for the main package, if it differs
  Strings companions;             // packages that are released along with it, for one build each
  Strings own_libraries;          // parts of the names of its compiled files
  Strings family;                 // prefixes of the names of its packages and add-ons
  int megabytes = 0;              // of its wheel
  bool brings_cuda = false;       // each build decides which CUDA is installed with it
  Version oldest_to_set_up;
  // What its compiled extensions take from it.
  Strings libraries_for_extensions;  // their stems
  Strings namespaces_for_extensions;
  Strings c_symbols_for_extensions;  // how they start

  std::string spec_examples;   // follows "For example: "
  std::string wheel_example;   // a file's name
  std::string older_releases;  // a sentence about releases older than the tables
  Strings source_markers;      // files in the module that only a source tree has

  std::string_view listing_script;     // prints the GPUs: see apply/import_test.cc
  bool counts_through_driver = false;  // that script asks the driver, not CUDA's runtime
  std::string_view verify_script;      // run by verify: see verify/reply.h
  Strings script_arguments;            // given last to both scripts
  std::vector<FrameworkSpecificVerifyCheck> own_verify_checks;
  VariableChanges verbose_variables;                // make the framework log why it fails
  std::pair<std::string, std::string> verbose_log;  // a variable and its value
  std::string listing_one_liner;                    // Python that a user can paste
  std::pair<std::string, std::string> memory_growth_variable;
  // The variable that sets how many multiprocessors a GPU needs to be listed beside a larger GPU.
  std::string size_filter;
};

class Framework {
 public:
  explicit Framework(const Catalog& catalog) : catalog_(catalog) {}
  virtual ~Framework() = default;
  const Catalog& catalog() const { return catalog_; }

  virtual const FrameworkInfo& info() const = 0;

  // What doctor and fix ask.

  // A user's own file with the module's name does not count.
  virtual bool is_installed(const Machine& machine, const Python& python) const;
  // Nullopt where the copy has no compiled core: a source tree, a user's own file, or a broken
  // install.
  virtual std::optional<FrameworkInstallation> read(const Machine& machine, const Python& python,
                                                    const ModuleLocation& copy) const = 0;
  // Problems that only this framework can have. The import is known to work.
  virtual Findings check_own(DoctorCheckRunner& /*doctor*/) const { return {}; }
  // The part of a file that a report keeps, for the files that `read` opens. `name` is the file's.
  virtual std::optional<std::string> excerpt(const std::string& /*name*/,
                                             const std::string& /*text*/) const {
    return std::nullopt;
  }
  // For a framework with no tables of releases. The preferred build comes first.
  virtual Builds builds_by_cuda() const { return {}; }
  // Words in the names of its packages and dependencies, which a report need not hide.
  virtual std::string public_words() const { return join(info().packages, " "); }

  // What resolve and setup ask of a framework that trains.

  // The usual Linux build of each series, oldest first.
  virtual const Builds& releases() const;
  // "2026-12-25"
  virtual std::string date_of_tables() const { return {}; }
  // The name and extra that bring GPU support to that version. The extra brings NVIDIA's wheels.
  virtual Requirement package_for(const Version& /*version*/) const { return {module()}; }
  virtual Build find_build(const Version& version, WheelPlatform platform) const;
  // Each build of that version, the preferred one first. Builds that only the framework's own index
  // has carry a label in their version.
  virtual Builds builds_of(const Version& version, WheelPlatform platform) const {
    return {find_build(version, platform)};
  }
  // What a build with that label would be, where something shows that it exists and the tables lack
  // it.
  virtual std::optional<Build> build_by_label(const Version& /*version*/) const {
    return std::nullopt;
  }
  // The companion's version that matches the framework's `version`, with the same label. It may be
  // unknown.
  virtual Version companion_version(const std::string& /*package*/,
                                    const Version& /*version*/) const {
    return {};
  }
  // Requirements that install exactly that build, and the matching companions.
  virtual std::vector<Requirement> build_requirements(const Build& build,
                                                      const Strings& companions) const;
  virtual bool has_gpu_support(const WheelName& wheel) const;
  // The last release that can use a GPU on native Windows. Unknown while all can, and 0 for none.
  virtual Version last_release_for_windows() const { return {}; }
  virtual std::vector<DependencyVersionLimit> own_limits(const Version& /*version*/) const {
    return {};
  }
  // What that build asks of things that frameworks share: NumPy and the like, "cuda" and "cudnn".
  virtual std::vector<Requirement> shared_requirements(const Build& build) const;
  // The newest version of each dependency that is known to work with that release.
  virtual TestedDependencyVersions tested_versions(const Version& /*release*/) const { return {}; }
  // Lines of a remedy, where no published wheel trains on that GPU.
  virtual std::string alternatives_to_wheel(int /*capability*/) const { return {}; }
  // A later build of that old release, for GPUs that the release's own wheels do not run on. It is
  // chosen only when it is asked for by its label.
  virtual std::optional<Build> rebuild_of(const Version& /*version*/) const { return std::nullopt; }

  // The rest follows from the above.

  const std::string& title() const { return info().title; }
  const std::string& module() const { return info().module; }
  // What to type after setup or resolve for that version, which may be empty. It ends in a space.
  std::string spec_for(const std::string& version) const;
  bool is_of_family(const std::string& package) const;
  bool needs_numpy_1(const Version& version, bool for_windows) const;
  // `own_limits`, and the limit on NumPy where that version needs one.
  std::vector<DependencyVersionLimit> dependency_limits(const Version& version,
                                                        bool for_windows) const;
  // The packages in a folder that own, or once owned, the module there.
  std::vector<InstalledPackage> packages_claiming(const SysPathEntry& folder) const;
  // A version that is newer than the tables gets the newest row.
  const Build& release_of(const Version& version) const;
  // Oldest first.
  const Builds& published_builds(WheelPlatform platform) const;
  bool serves_windows(const Version& version) const;
  bool ever_served_windows() const { return last_release_for_windows() != Version{0}; }
  // The requirement for any patch of that release, with GPU support.
  Requirement gpu_requirement(const Version& release) const;

  // What to install, for a framework that does not train.
  Requirement usual_gpu_package() const;
  bool is_library_for_extensions(std::string_view soname) const;

 private:
  const Catalog& catalog_;
  // Each build points at this object, so the catalog cannot remember them.
  static inline std::mutex publishing_;
  mutable std::array<Builds, 4> published_;  // one for each WheelPlatform
};

using Frameworks = std::vector<const Framework*>;

// For a list that cannot be empty, such as that of all known frameworks.
inline const Catalog& catalog_of(const Frameworks& frameworks) {
  return frameworks.at(0)->catalog();
}
// Null where none of them has that name.
const Framework* framework_named(const Frameworks& frameworks, std::string_view name);
// The same, but as a user may type it: its module and its packages count as names too.
const Framework* framework_called(const Frameworks& frameworks, std::string_view typed);

}  // namespace gpuready
