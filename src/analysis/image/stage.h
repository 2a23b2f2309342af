// What a Dockerfile puts into an image, as far as its text shows. Nothing is run or pulled.
#pragma once

#include "analysis/image/base_image.h"
#include "analysis/image/environments.h"
#include "analysis/image/repositories.h"

namespace gpuready {

struct TextWithFileLocation {
  std::string text;
  std::string place;
};

// A package that has to be compiled in an image with no nvcc.
struct SourcePackageNeedingMissingNvcc {
  TextWithFileLocation package;
  std::string base;
};

// A file or folder that was copied or cloned into the image, or that a command has written.
// One that has nothing but its place was removed.
struct FileInImage {
  Path place;
  Path source;                      // in the project, where it comes from there
  std::optional<std::string> text;  // in place of that of `source`
  std::optional<PublicRepository> repository;
  bool is_clone = false;
};

struct DockerStage {
  std::string name;
  BaseImage base;
  std::map<std::string, std::string> values;              // of ARG and ENV
  std::map<std::string, TextWithFileLocation> variables;  // of ENV
  Path folder{"/"};
  std::vector<FileInImage> files;    // a later one hides an earlier one
  std::optional<FileInImage> piped;  // what the last command printed, where that is known
  RepositoryFetcher repositories;

  Strings edited_files;  // the names of those that a command has changed in some other way
  std::string last_download;
  std::string other_platform;  // a sentence, where it is not built for linux/amd64

  ImageEnvironments environments;
  Version python_of_uv;           // that `uv python install` fetched
  std::string login_environment;  // conda's, which a shell's start-up file activates
  std::string shell_environment;  // the one that each RUN starts in
  bool shell_exits_on_failure = false;
  bool may_have_other_apt_sources = false;
  std::optional<TextWithFileLocation> absent_python;  // a package that apt does not have
  bool allows_breaking = false;                // pip may change a Python that the system manages
  bool has_installer_settings = false;         // in a file that was not read
  std::optional<std::string> refused_install;  // the place of the first that pip refuses

  std::optional<BaseImage> absent_base;  // its own, or that of a stage that it copies from
  std::vector<TextWithFileLocation> drivers;
  std::vector<SourcePackageNeedingMissingNvcc> uncompiled;
  std::optional<TextWithFileLocation> compiled;   // a package, with the base image's nvcc
  std::optional<TextWithFileLocation> stub_link;  // the folder where a stub got the driver's name
  bool may_have_cuda = false;                     // in addition to the base image's
  bool may_have_compiler = false;
  bool is_repaired = false;   // by gpuready, or by links
  bool lists_stubs = false;   // in ld.so.conf
  std::string start_command;  // the text of CMD and ENTRYPOINT

  // With nothing added to it yet.
  static DockerStage from(const BaseImage& base);
  // The message of these errors can follow "which". `as_copied` passes over what commands wrote.
  Result<FileInImage> file_at(const ProjectFileReader& tree, const Path& path,
                              bool as_copied = false) const;
  Result<Path> fetched(const PublicRepository& repository) const;
  bool is_edited(const std::string& name) const;
  // For a step that may do anything.
  void note_unread(const std::string& sentence);
  void note_installer_settings() { has_installer_settings = allows_breaking = true; }
};

// The value of such a variable is never expanded, so that no finding can quote it.
bool is_named_like_secret(const std::string& variable);

struct DockerBuildSettings {
  Path dockerfile;
  Path context;  // empty where it is not known
  std::map<std::string, std::string> arguments;
  std::string target;  // empty for the last stage
  RepositoryFetcher repositories;
};

Result<DockerStage> read_stage(const ProjectFileReader& tree, const DockerBuildSettings& build);

}  // namespace gpuready
