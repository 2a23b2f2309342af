// What a project's files ask for, as written.
#pragma once

#include "analysis/project/tree.h"
#include "foundation/formats/installer_files.h"
#include "foundation/formats/requirement.h"
#include "foundation/formats/wheel_name.h"
#include "model/catalog/catalog.h"

namespace gpuready {

struct ProjectRequirement {
  Requirement requirement;  // one with a URL may have no name
  std::string place;
  bool is_editable = false;
  bool is_of_conda = false;
  bool is_incidental = false;  // from a conda export, which lists indirect dependencies too
  bool is_extension = false;   // it is compiled against the framework
  bool is_implied = false;     // the project's own package, which no line names
  bool is_typed = false;       // on the command line
  bool is_from_table = false;  // its URL is gpuready's choice
  bool is_dispensable =
      false;  // from an export of a whole environment, and the code does not import it
  bool has_build_script = true;  // false for a project that says of no way to build it
  Path folder;                   // of a local package
  Path import_folder;    // of a project without compiled parts, which can do without a build
  std::string loosened;  // the requirement as it was written, if its pin had to give way
  std::string loosened_since;
  std::string channel;  // conda's channel, where the line names one

  bool is_wheel() const { return before(before(requirement.url, "#"), "?").ends_with(".whl"); }
  std::optional<WheelName> wheel() const {
    const Path address(before(before(requirement.url, "#"), "?"));
    return WheelName::parse(replace_all(address.name(), "%2B", "+"));
  }
  // Only building it shows whether it is one.
  bool may_be_extension() const {
    return folder.empty() && !requirement.url.empty() && !is_wheel();
  }
};

// The address or folder that a package has to come from, if anything needs it.
struct PackagePinnedToUrlOrFolder {
  std::string name;
  std::string marker;
  Result<ProjectRequirement> wanted;
  bool is_locked = false;
};

// A package that only one index may supply.
struct PackagePinnedToIndex {
  std::string name;
  std::string index;  // or only its host, where a lock file names nothing but files
  std::string place;
  bool is_locked = false;
  std::string marker;
  std::string only_with;  // an extra or a group
};

struct LockedHashes {
  std::string name;
  Version version;
  Strings hashes;  // "sha256:..."
  std::string place;
  std::string marker;  // a lock file may hold only the files for that system
};

// An extra, or a dependency group. Its lines are parsed only when it is used.
struct OptionalRequirements {
  std::string name;
  bool is_group = false;
  Path base;
  std::vector<std::pair<std::string, std::string>> lines;  // each with its place
  Strings included_groups;
};

struct ProjectManifest {
  Paths files;
  Paths merged_files;  // those that fill the gaps of the first
  bool is_locked = false;
  bool has_build_script = false;
  bool computes_requirements = false;
  std::string name;  // of the project's own package
  std::vector<ProjectRequirement> wanted;
  std::vector<ProjectRequirement> constraints;
  std::vector<ProjectRequirement> overrides;  // they replace what any package asks for
  std::vector<ProjectRequirement> build_requirements;
  std::vector<OptionalRequirements> optional;
  VersionRange python;
  Strings changes;  // sentences: what was left out or read differently

  std::string declared_name;  // set even if the project is not a package
  PackageSources sources;
  std::map<std::string, std::string> places_of_sources;
  std::string ordered_index;  // an index to ask first, and alone for the packages that it has
  Strings registries;         // of a lock file that takes nothing from the public index
  Strings channels;           // conda's, the preferred one first
  std::string private_channel;
  std::vector<PackagePinnedToUrlOrFolder> origins;
  std::vector<PackagePinnedToIndex> index_pins;
  std::vector<LockedHashes> hashes;
  // Errors for sources that cannot be honoured. They stop an install, but not the choice of a
  // release.
  std::vector<Error> refusals;

  // Adds one line as pip reads it, without its options. Relative paths start at `base`.
  Result<> add(const ProjectFileReader& tree, std::string_view text, const Path& base,
               const std::string& place);

  void add_conda_package(const Catalog& catalog, std::string_view spec, const std::string& place);

  enum class IndexRole { Main, Extra, OrderedExtra, FindLinks };
  // `written` is an address, or a path from `base`.
  void add_source(const ProjectFileReader& tree, IndexRole role, const std::string& written,
                  const Path& base, const std::string& place);
  // `what` follows the place: "takes acme from a Mercurial repository".
  void refuse(const std::string& place, const std::string& what);
};

Result<ProjectRequirement> parse_project_requirement(const ProjectFileReader& tree,
                                                     std::string_view text, const Path& base,
                                                     const std::string& place);
// "conda-forge::numpy=1.23.5=py39_0" and "python >= 3.8". A single = matches by prefix.
ProjectRequirement from_conda(const Catalog& catalog, std::string_view spec,
                              const std::string& place);
bool is_public_channel(const Catalog& catalog, std::string_view channel);
// Whether it is a framework's own public index, which setup chooses to suit the GPU.
bool is_vendor_address(const Catalog& catalog, const std::string& address);
// Each hash is like "sha256:0a1b". For a requirement with a URL, the hash is added to the URL.
void add_hashes(const Strings& hashes, ProjectRequirement& wanted, ProjectManifest& manifest);
Error unsupported_source(const std::string& place, const std::string& what);

// Chooses the reader by the file's name. Also reads included files, and for a lock file the
// manifest beside it.
Result<ProjectManifest> read_manifest(const ProjectFileReader& tree, const Path& file);
// The lowest is preferred. Nullopt if that name, in lower case, is not a manifest's.
std::optional<int> rank_of_manifest(const std::string& name);
// Whether it is a pyproject.toml, a setup.cfg or a setup.py.
bool is_package_metadata(const Path& file);

// The readers of each kind, which add to a manifest.
Result<> read_requirements(const ProjectFileReader& tree, const Path& file,
                           ProjectManifest& manifest);
Result<> read_conda_environment(const ProjectFileReader& tree, const Path& file,
                                ProjectManifest& manifest);
Result<> read_pyproject(const ProjectFileReader& tree, const Path& file, ProjectManifest& manifest);
Result<> read_pixi_toml(const ProjectFileReader& tree, const Path& file, ProjectManifest& manifest);
// The `# /// script` block of PEP 723, if the file has one.
Result<> read_script_header(const ProjectFileReader& tree, const Path& file,
                            ProjectManifest& manifest);
// What uv.toml, or a workspace around the folder, says of its indexes.
void read_uv_indexes(const ProjectFileReader& tree, const Path& folder, ProjectManifest& manifest);
Result<> read_pipfile(const ProjectFileReader& tree, const Path& file, ProjectManifest& manifest);
Result<> read_toml_lock(const ProjectFileReader& tree, const Path& file, ProjectManifest& manifest);
Result<> read_pipfile_lock(const ProjectFileReader& tree, const Path& file,
                           ProjectManifest& manifest);
Result<> read_setup_cfg(const ProjectFileReader& tree, const Path& file, ProjectManifest& manifest);
Result<> read_setup_py(const ProjectFileReader& tree, const Path& file, ProjectManifest& manifest);

}  // namespace gpuready
