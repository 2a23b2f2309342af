// The commands of a RUN, and what they do to the stage.
#pragma once

#include "analysis/image/stage.h"
#include "analysis/project/shell_walk.h"

namespace gpuready {

// One command, as the readers of each installer get it.
struct ImageCommand {
  const ProjectFileReader& tree;
  DockerStage& stage;
  const ShellVariables& variables;
  Strings words;
  bool is_conditional = false;
  bool only_may_fail = false;  // that is the only reason why it is conditional
  bool failure_is_caught = false;
  bool is_fallback = false;  // it runs only if the installer before it has failed
  // The file and line of that word in the command.
  std::function<std::string(std::string_view)> place_of;

  // Empty unless it is exported.
  std::string variable(const std::string& name) const;
  Path folder() const;
  Path place_in_image(const std::string& word) const { return (folder() / word).normal(); }
  void put(const std::string& word, FileInImage file) const;
  Result<FileInImage> file_at(const std::string& word) const;
  Result<std::string> text_of(const FileInImage& file) const;
  // With its text. Nullopt if that is not known.
  std::optional<FileInImage> readable_file(const std::string& word) const;
  ProjectFileReader tree_with_edits() const;
  // What the file says by now. One that a command has made is read as if it had `usual_name`.
  Result<ProjectManifest> manifest_in(const FileInImage& file, const char* usual_name) const;
  ImageInstall new_install(ImageInstall::Kind kind) const;
  // The project's file or folder that was copied to that place in the image.
  std::optional<Path> in_project(const std::string& word) const;
  std::string environment_of(const std::string& program) const;
  // `what` follows the place: "runs setup.sh".
  std::string sentence(const std::string& what) const;
  void note_unread(const std::string& what) const;
  // Records a package that is installed from its source.
  void note_compiled(const std::string& package, const std::string& place) const;
};

// Each is false if the command is not one of its own.
bool read_wheel_installer(const ImageCommand& command);
bool read_conda_command(const ImageCommand& command);
bool read_python_choice(const ImageCommand& command);
void read_system_command(const ImageCommand& command, const ShellCommand& written);
void read_git_command(const ImageCommand& command);
void read_written_files(const ImageCommand& command, const ShellCommand& written);
// The one that uv takes for a new environment.
Version python_for_uv(const ImageCommand& command);

// Adds the effects of a RUN to `stage`. `line` is where the script starts.
void read_commands(const ProjectFileReader& tree, const Path& dockerfile, int line,
                   const std::string& script, DockerStage& stage);

// "-e", or "-eux".
bool is_exit_option(const std::string& word);
// The words from `from` on that are neither an option nor the value of one in `with_value`.
Strings operands_of(const Strings& words, std::size_t from, const Strings& with_value);
// The value after one of those options, or after "=" in it. Empty if there is none.
std::string option_value(const Strings& words, const Strings& options);

}  // namespace gpuready
