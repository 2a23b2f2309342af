// A project's folder, which is not trusted. Nothing outside it is read, and sizes are limited.
#pragma once

#include "model/catalog/catalog.h"
#include "system/machine/machine.h"

namespace gpuready {

// A short form of the path for a command line, which cannot be mistaken for a SPEC.
std::string typed_name(const Machine& machine, const Path& path);

class ProjectFileReader {
 public:
  enum class Kind { Other, Python, Notebook, Shell, Windows };

  // `named` is the folder, or a file in it. A repository around that file counts as its folder.
  ProjectFileReader(const Catalog& catalog, const Machine& machine, const Path& named);

  const Catalog& catalog() const { return catalog_; }
  const Machine& machine() const { return machine_; }
  const Path& root() const { return root_; }
  // As the user would type it from here.
  std::string show(const Path& file) const;
  std::string place(const Path& file, int line) const;

  // It then holds the copies of repositories in that folder too, and shows them by their names.
  void add_repositories(const Path& folder) { repositories_ = folder; }
  // For a file that a command has edited.
  void replace_text(const Path& file, const std::string& text) {
    edited_[file.normal().text()] = text;
  }

  bool holds(const Path& path) const;
  // The decoded text. The error names the file and the cause.
  Result<std::string> text_of(const Path& file) const;
  // A file of the folder, whatever the case of its name.
  std::optional<Path> find(const Path& folder, std::string_view name) const;
  static Kind kind_of(const Path& file);
  // Those nearest the top first. Data and environments are left out.
  Result<Paths> code_files() const;

 private:
  bool is_passed_over(const Path& folder, const Strings& names) const;

  const Catalog& catalog_;
  const Machine& machine_;
  Path root_;
  Path real_root_;
  Path repositories_;
  std::map<std::string, std::string> edited_;
};

}  // namespace gpuready
