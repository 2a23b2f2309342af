// A container's file system: a writable layer over the read-only layers of its image.
#pragma once

#include <cstdint>
#include <memory>

#include "foundation/base/path.h"
#include "foundation/base/result.h"

namespace gpuready::platform {

// When the writable layer that holds the folder was made, on the clock of FileInfo::changed. A file
// that last changed before then is in the image. 0 where there are no layers, or no such time.
std::uint64_t writable_layer_time(const Path& folder);

// An open file, which can still be copied after it has been removed or replaced.
class HeldFile {
 public:
  virtual ~HeldFile() = default;
  virtual Result<> copy_to(const Path& to) const = 0;
};

// Null if it cannot be read, or if this process may open no more files.
std::unique_ptr<HeldFile> hold_file(const Path& path);

}  // namespace gpuready::platform
