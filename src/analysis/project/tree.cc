#include "analysis/project/tree.h"

#include <set>

#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/base/utf16.h"

namespace gpuready {
namespace {

constexpr std::size_t kLargestFile = std::size_t{8} << 20U;
constexpr std::size_t kLargestNotebook = std::size_t{64} << 20U;  // it holds its pictures
constexpr std::size_t kMostFiles = 20'000;
constexpr std::size_t kMostFolders = 20'000;

Path root_around(const Machine& machine, const Path& named) {
  if (machine.is_folder(named)) return named;
  for (Path folder = named.parent(); folder != folder.parent() && folder != machine.home();
       folder = folder.parent()) {
    if (machine.exists(folder / ".git")) return folder;
  }
  const Path here = machine.current_folder();
  return named.is_in(here) && here != machine.home() && here != here.parent() ? here
                                                                              : named.parent();
}

}  // namespace

std::string typed_name(const Machine& machine, const Path& path) {
  const auto below = path.below(machine.current_folder());
  if (!below) return path.text();
  return below->empty()                                       ? "."
         : machine.is_folder(path) || below->starts_with('-') ? "./" + *below
                                                              : *below;
}

ProjectFileReader::ProjectFileReader(const Catalog& catalog, const Machine& machine,
                                     const Path& named)
    : catalog_(catalog),
      machine_(machine),
      root_(root_around(machine, named)),
      real_root_(machine.followed(root_)) {}

std::string ProjectFileReader::show(const Path& file) const {
  if (const auto name = repositories_.empty() ? std::nullopt : file.normal().below(repositories_))
    return printable(*name);
  const auto below = file.normal().below(machine_.current_folder());
  return below && !below->empty() ? printable(*below) : machine_.show(file.normal());
}

std::string ProjectFileReader::place(const Path& file, int line) const {
  return line == 0 ? show(file) : format_text("{}:{}", show(file), line);
}

bool ProjectFileReader::holds(const Path& path) const {
  const Path real = machine_.followed(path).normal();
  return real.is_in(real_root_) ||
         (!repositories_.empty() && real.is_in(machine_.followed(repositories_)));
}

Result<std::string> ProjectFileReader::text_of(const Path& file) const {
  if (const auto edited = edited_.find(file.normal().text()); edited != edited_.end())
    return edited->second;
  const FileInfo info = machine_.info(file);
  if (info.kind != FileInfo::Kind::File)
    return bad_input(show(file) + (info.kind == FileInfo::Kind::Missing
                                       ? " does not exist"
                                       : " is not a file that can be read"));
  if (!holds(file)) {
    return bad_input(
        format_text("{} leads out of the project, to {}", show(file),
                    machine_.show(machine_.followed(file))),
        "gpuready reads nothing outside the project's folder. Name the folder that holds both.");
  }
  const std::size_t limit = kind_of(file) == Kind::Notebook ? kLargestNotebook : kLargestFile;
  if (info.size > limit)
    return bad_input(format_text("{} is larger than {} MiB, the most that gpuready reads",
                                 show(file), limit >> 20U));
  const auto bytes = machine_.read(file, limit);
  if (!bytes) return bad_input(show(file) + " cannot be read");
  // The lexers of scripts read bytes, so a script in Latin-1 needs no decoding. UTF-16 has zeros.
  const bool is_script = kind_of(file) != Kind::Other && kind_of(file) != Kind::Notebook;
  if (std::string_view rest = *bytes; is_script && rest.find('\0') == std::string_view::npos) {
    consume(rest, "\xEF\xBB\xBF");
    return std::string(rest);
  }
  return decoded(*bytes).map_error([&](Error error) {
    error.message = format_text("{} {}", show(file), error.message);
    return error;
  });
}

std::optional<Path> ProjectFileReader::find(const Path& folder, std::string_view name) const {
  if (machine_.exists(folder / name)) return folder / name;
  for (const std::string& each : machine_.list(folder)) {
    if (equal_but_for_case(each, name)) return folder / each;
  }
  return std::nullopt;
}

ProjectFileReader::Kind ProjectFileReader::kind_of(const Path& file) {
  const std::string name = file.name();
  const std::string ending = lower(name.substr(std::min(name.rfind('.'), name.size())));
  if (ending == ".py" || ending == ".pyw") return Kind::Python;
  if (ending == ".ipynb") return Kind::Notebook;
  if (has(std::array{".bat", ".cmd", ".ps1"}, ending)) return Kind::Windows;
  return has(std::array{".sh", ".bash", ".zsh", ".slurm", ".sbatch", ".pbs"}, ending) ? Kind::Shell
                                                                                      : Kind::Other;
}

bool ProjectFileReader::is_passed_over(const Path& folder, const Strings& names) const {
  constexpr std::size_t kMostWithoutCode = 64;
  if (has(names, "pyvenv.cfg") || has(names, "conda-meta") || !holds(folder)) return true;
  const auto is_code = [&](const std::string& name) { return kind_of(Path(name)) != Kind::Other; };
  return names.size() > kMostWithoutCode && std::ranges::none_of(names, is_code);
}

Result<Paths> ProjectFileReader::code_files() const {
  Paths files;
  Paths folders = {root_};
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  for (std::size_t next = 0; next < folders.size(); ++next) {
    const Path folder = folders[next];
    Strings names = machine_.list(folder);
    if (next > 0 && is_passed_over(folder, names)) continue;
    std::ranges::sort(names);
    for (const std::string& name : names) {
      const Path path = folder / name;
      if (name.starts_with('.')) continue;
      if (kind_of(path) != Kind::Other) {
        files.push_back(path);
      } else if (const FileInfo info = machine_.info(path);
                 info.kind == FileInfo::Kind::Folder &&
                 seen.emplace(info.volume, info.inode).second &&
                 (!is_listed(catalog(), "not_code", lower(name)) ||
                  machine_.exists(path / "__init__.py"))) {
        folders.push_back(path);
      }
    }
    if (files.size() > kMostFiles || folders.size() > kMostFolders) {
      return bad_input(
          format_text("{} holds more than {} scripts or folders", show(root_), kMostFiles),
          "Name one project in it, or its script.");
    }
  }
  return files;
}

}  // namespace gpuready
