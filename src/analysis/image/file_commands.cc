// What the commands of a RUN do to files that an installer may read later.
#include "analysis/image/run_commands.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/line_filter.h"

namespace gpuready {
namespace {

std::optional<FileInImage> filtered(const LineFilter& filter, std::optional<FileInImage> file) {
  if (file) file->text = filter.apply(file->text.value_or(""));
  return file && file->text ? file : std::nullopt;
}

// Shells differ in what they make of a backslash.
std::optional<std::string> printed_by(const Strings& words) {
  const std::string text = join({words.begin() + 1, words.end()}, " ");
  if (words[0] == "echo" && !contains(text, "\\") && !text.starts_with('-')) return text + "\n";
  if (words[0] != "printf" || words.size() < 2) return std::nullopt;
  const std::string printed = words[1] == "%s\\n"
                                  ? join({words.begin() + 2, words.end()}, "\n") + "\n"
                                  : replace_all(text, "\\n", "\n");
  const bool is_plain = words[1] == "%s\\n" ||
                        (words.size() == 2 && printed.find_first_of("%\\") == std::string::npos);
  return is_plain ? std::optional(printed) : std::nullopt;
}

// An export of a lock file stands for that file.
std::optional<FileInImage> exported_lock(const ImageCommand& command) {
  const Strings& words = command.words;
  const auto chooses = [](const std::string& each) {
    return each == "-E" || each.starts_with("--extra") || each.starts_with("--all") ||
           each.starts_with("--group") || each.starts_with("--only") || each == "--with" ||
           each.starts_with("--with=") || each.starts_with("--no-emit-package") ||
           each.starts_with("--prune") || each.starts_with("--package");
  };
  if (words.size() < 2 || words[1] != "export" || std::ranges::any_of(words, chooses))
    return std::nullopt;
  const std::string lock = Path(words[0]).name() + ".lock";
  auto file = command.readable_file(lock);
  if (file) file->text.reset();
  return file;
}

std::optional<FileInImage> output_of(const ImageCommand& command, const ShellCommand& written,
                                     const std::optional<LineFilter>& filter) {
  if (const auto text = printed_by(command.words)) return FileInImage{.text = text};
  if (!filter) return exported_lock(command);
  if (filter->files().size() == 1)
    return filtered(*filter, command.readable_file(filter->files()[0]));
  if (!filter->files().empty()) return std::nullopt;
  if (!written.here_document.empty() && !contains(written.here_document, "$"))
    return filtered(*filter, FileInImage{.text = written.here_document});
  const std::optional<FileInImage>& piped = command.stage.piped;
  return written.is_piped_into && piped && piped->text ? filtered(*filter, piped) : std::nullopt;
}

bool copy_known_file(const ImageCommand& command) {
  Strings words = command.words;
  std::erase_if(words, [](const std::string& each) {
    return has(Strings{"-f", "-v", "-a", "-p"}, each);
  });
  const auto file =
      words.size() == 3 && !command.is_conditional ? command.readable_file(words[1]) : std::nullopt;
  if (!file) return false;
  if (words[0] == "mv") command.put(words[1], {});
  // The destination may be a folder.
  command.put(words[2], *file);
  command.put(words[2] + "/" + Path(words[1]).name(), *file);
  return true;
}

// False if what it writes is not known.
bool write_known_text(const ImageCommand& command, const ShellCommand& written) {
  const Strings& words = command.words;
  if (std::ranges::any_of(words, is_computed)) return command.stage.piped.reset(), false;
  const auto filter = LineFilter::parse(words);
  std::optional<FileInImage> output = output_of(command, written, filter);
  command.stage.piped = output;
  if (words[0] == "cp" || words[0] == "mv") return copy_known_file(command);
  const bool is_in_place = filter && filter->is_in_place() && filter->files().size() == 1;
  const std::string name = is_in_place               ? filter->files()[0]
                           : !written.output.empty() ? command.variables.expanded(written.output)
                           : has(words, "export")
                               ? option_value(words, {"-o", "--output", "--output-file"})
                               : "";
  if (!output || name.empty() || name.ends_with(".lock") ||
      (command.is_conditional && !command.only_may_fail))
    return false;
  // The shell empties the file before the command can read it.
  if (!is_in_place && output->place == command.place_in_image(name)) return false;
  if (written.appends && !is_in_place) {
    auto earlier = command.readable_file(name);
    if (!earlier || !output->text) return false;
    earlier->text = earlier->text.value_or("") + *output->text;
    output = earlier;
  }
  std::erase(command.stage.edited_files, Path(name).name());
  return command.put(name, *output), true;
}

}  // namespace

void read_written_files(const ImageCommand& command, const ShellCommand& written) {
  const Strings& words = command.words;
  const std::string program = Path(words[0]).name();
  const bool is_known = write_known_text(command, written);
  Strings files = written.redirections;
  const auto is_in_place = [](const std::string& each) {
    return each.starts_with('-') && contains(each, "i");
  };
  if (has(Strings{"perl", "tee", "patch", "cp", "mv", "ln", "curl", "wget"}, program) ||
      (program == "find" && (has(words, "-exec") || has(words, "-delete"))) ||
      (program == "sed" && std::ranges::any_of(words, is_in_place)))
    append(files, words);
  for (const std::string& word :
       program == "rm" ? Strings(words.begin() + 1, words.end()) : Strings()) {
    if (command.is_conditional || contains(word, "*")) files.push_back(word);
    if (!word.empty() && !command.is_conditional) command.put(word, {});
  }
  if (has(words, "export"))
    files.push_back(option_value(words, {"-o", "--output", "--output-file"}));
  for (const std::string& file : files) {
    const bool may_be_any =
        program == "sed" && file == words.back() && is_computed(Path(file).name());
    const std::string name = may_be_any ? "*.txt" : Path(file).name();
    if (!is_known && !name.empty()) add_once(command.stage.edited_files, name);
    if (name == "pip.conf" || name == "uv.toml") command.stage.note_installer_settings();
  }
}

void ImageCommand::put(const std::string& word, FileInImage file) const {
  file.place = place_in_image(word);
  stage.files.push_back(std::move(file));
}

Result<FileInImage> ImageCommand::file_at(const std::string& word) const {
  if ((word == "-" || word == "/dev/stdin") && stage.piped) return *stage.piped;
  return stage.file_at(tree, place_in_image(word));
}

Result<FileInImage> DockerStage::file_at(const ProjectFileReader& tree, const Path& path,
                                         bool as_copied) const {
  for (auto each = files.rbegin(); each != files.rend(); ++each) {
    const auto rest = path.below(each->place);
    if (!rest || (each->text && (as_copied || !rest->empty()))) continue;
    if (each->text) return *each;
    if (each->source.empty() && !each->is_clone) return bad_input("a command has removed");
    const Result<Path> top = !each->source.empty() ? each->source
                             : each->repository
                                 ? fetched(*each->repository)
                                 : bad_input("comes from a clone that cannot be read");
    if (!top) return failure_of(top);
    const Path file = rest->empty() ? *top : *top / *rest;
    if (tree.machine().exists(file) && tree.holds(file)) return FileInImage{path, file};
  }
  return bad_input("is not among the copied files");
}

Result<Path> DockerStage::fetched(const PublicRepository& repository) const {
  if (!repositories.fetch)
    return bad_input(format_text("comes from {}. To read that, add --online", repository.name));
  return repositories.fetch(repository).map_error([&](Error error) {
    error.message = format_text("comes from {}, but {}", repository.name, error.message);
    return error;
  });
}

std::optional<Path> ImageCommand::in_project(const std::string& word) const {
  const auto file = file_at(word);
  return file && !file->source.empty() ? std::optional(file->source) : std::nullopt;
}

Result<std::string> ImageCommand::text_of(const FileInImage& file) const {
  return file.text ? *file.text : tree.text_of(file.source);
}

std::optional<FileInImage> ImageCommand::readable_file(const std::string& word) const {
  auto file = file_at(word);
  if (!file || stage.is_edited(Path(word).name())) return std::nullopt;
  const auto text = text_of(*file);
  if (!text) return std::nullopt;
  file->text = *text;
  return *file;
}

Result<ProjectManifest> ImageCommand::manifest_in(const FileInImage& file,
                                                  const char* usual_name) const {
  ProjectFileReader edited = tree_with_edits();
  const Path name = file.source.empty() ? tree.root() / usual_name : file.source;
  if (file.text) edited.replace_text(name, *file.text);
  auto manifest = read_manifest(edited, name);
  if (!manifest) return manifest;
  for (const Path& included : manifest->files) {
    if (included != name && stage.is_edited(included.name()))
      return bad_input(format_text("a command has written {}", included.name()));
  }
  if (file.source.empty()) {
    for (ProjectRequirement& each : manifest->wanted) each.place = place_of("");
  }
  return manifest;
}

ProjectFileReader ImageCommand::tree_with_edits() const {
  ProjectFileReader edited = tree;
  for (const FileInImage& each : stage.files) {
    if (!each.text) continue;
    const auto now = stage.file_at(tree, each.place);
    const auto copied = now && now->text ? stage.file_at(tree, each.place, true) : bad_input("");
    if (copied) edited.replace_text(copied->source, now->text.value_or(""));
  }
  return edited;
}

}  // namespace gpuready
