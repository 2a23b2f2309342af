// The files of an environment that still belong to a container's image. A hard link to one would
// copy it into the container, so a backup of them all would double the environment. They are held
// open instead, and only those that the installer replaces are copied.
#pragma once

#include "change/apply/tree_contents.h"
#include "system/platform/layers.h"

namespace gpuready {

class HeldImageFiles {
 public:
  HeldImageFiles() = default;
  // Holds what it can of `survey`, the largest files first. Outside a container that is nothing.
  HeldImageFiles(const Path& base, const FolderContents& survey);

  bool empty() const { return files_.empty(); }
  bool contains(const std::string& path) const { return files_.contains(path); }
  // Copies the held file to `backup`, unless it is still in its place.
  Result<> keep_if_replaced(const std::string& path, const Path& backup) const;

 private:
  struct File {
    std::string stamp;
    std::unique_ptr<platform::HeldFile> held;  // null for bytecode
  };

  Path base_;
  std::map<std::string, File> files_;
};

// Installers replace every other file, but write into these.
bool is_edited_in_place(const std::string& path);

}  // namespace gpuready
