// The Pythons of an image, and what its Dockerfile installs into each.
#pragma once

#include "analysis/project/manifest.h"

namespace gpuready {

// One command of an installer.
struct ImageInstall {
  enum class Kind { Wheels, Conda, Removal, Unread };
  // A build index is a framework's own, such as .../whl/cu118.
  enum class Source { Usual, AlsoBuildIndex, OnlyBuildIndex, AlsoOther, OnlyOther };

  Kind kind = Kind::Wheels;
  std::string place;
  std::string unread;  // a sentence on what of it is not understood
  std::vector<ProjectRequirement> wanted;
  std::vector<ProjectRequirement> constraints;
  std::vector<ProjectRequirement> overrides;
  Strings built_from_source;  // packages whose requirements were read, and are among `wanted`
  std::map<std::string, std::string> unread_sources;  // by package: why, to follow "which"
  Source source = Source::Usual;
  bool has_second_source = false;  // beside the main index
  bool lacks_usual_index = false;  // a build index has replaced it for all packages
  std::string build;               // of the build index: "cpu", "cu118", or empty if it has several
  bool has_usual_extra_index = false;
  bool minds_conflicts = true;
  bool upgrades = false;
  bool without_dependencies = false;
  bool is_locked = false;
  bool is_conditional = false;
  bool only_may_fail = false;  // that is the only reason why it is conditional
  bool failure_is_caught = false;
  bool is_fallback = false;  // it runs only if the one before it has failed

  bool failure_stops_build() const { return !is_conditional && !failure_is_caught; }
};

using InstallKind = ImageInstall::Kind;
using InstallSource = ImageInstall::Source;

struct ImageEnvironment {
  Version python;  // unknown where the text does not show it
  bool is_managed = false;
  std::vector<ImageInstall> installs;
};

class ImageEnvironments {
 public:
  // The system's own.
  static constexpr const char* kSystem = "/usr";

  // The name of the environment in that folder. conda's go by their names, whatever the folder.
  static std::string key_of(const Path& folder);

  ImageEnvironment& operator[](const std::string& key) { return all_[key]; }
  const std::map<std::string, ImageEnvironment>& all() const { return all_; }
  // The one that "pip", "python3.11" or "/opt/venv/bin/python" belongs to, with that PATH. Any that
  // it names is in all() afterwards.
  std::string key_for(const std::string& program, std::string_view path);
  // From now on, outside other environments, that program is that Python's.
  void redirect(const std::string& program, const std::string& key) { redirected_[program] = key; }
  // For a step that may install anything anywhere.
  void note_unread(const std::string& sentence);

 private:
  std::map<std::string, ImageEnvironment> all_;
  std::map<std::string, std::string> redirected_;
};

// "3.11" of "python3.11", "py311" or "3.11.9". Unknown for anything else.
Version python_named_in(std::string_view text);

}  // namespace gpuready
