// What the readers of pyproject.toml, Pipfile and the lock files share.
#pragma once

#include "foundation/formats/toml.h"

#include "analysis/project/manifest.h"

namespace gpuready {

using TomlView = toml::node_view<const toml::node>;

Result<toml::table> parse_toml(const ProjectFileReader& tree, const Path& file);
// For text that starts on the first line of `file`.
Result<toml::table> parse_toml(const ProjectFileReader& tree, const Path& file,
                               const std::string& text);
std::string text_of(TomlView node);
// The items of a list, or else the node alone.
std::vector<TomlView> items_of(TomlView node);
// "git+https://host/a@v1#subdirectory=b"
std::string git_address(std::string repository, const std::string& revision,
                        const std::string& subdirectory);

class TomlManifestReader {
 public:
  TomlManifestReader(const ProjectFileReader& tree, const Path& file, ProjectManifest& manifest)
      : tree_(tree), file_(file), manifest_(manifest) {}

  const Result<>& result() const { return result_; }
  std::string place_of(TomlView node) const;

  void add(const std::string& text, TomlView node);
  // `name = "1.2"` or `name = { version = ..., git = ... }`, as Poetry and Pipenv write them.
  void add_entry(const std::string& name, TomlView entry);
  void add_table(TomlView table);
  // The same as a requirement's text.
  static std::string as_requirement(const std::string& name, TomlView entry);
  // Parses the items of a list into `list`.
  void add_to(std::vector<ProjectRequirement>& list, TomlView items);
  void set_python(const std::string& written);

  // Records only where such an entry's package comes from, without requiring the package.
  void add_origin_in(const std::string& name, TomlView entry);
  void add_origin(const std::string& name, const std::string& address, const std::string& marker,
                  bool is_editable, TomlView node, bool is_locked = false);
  void add_source(ProjectManifest::IndexRole role, TomlView address);
  // Remembers an index's URL, for entries that refer to it by name.
  void name_index(TomlView entry) { indexes_[text_of(entry["name"])] = text_of(entry["url"]); }

 private:
  const ProjectFileReader& tree_;
  const Path& file_;
  ProjectManifest& manifest_;
  std::map<std::string, std::string> indexes_;
  Result<> result_;
};

}  // namespace gpuready
