#pragma once

#include "foundation/base/path.h"
#include "foundation/base/result.h"
#include "system/platform/descriptor_posix.h"

namespace gpuready::platform {

// Copies the bytes, mode, owner and times of `source`, which was opened as `from`.
Result<> copy_open_file(const FileDescriptor& source, const Path& from, const Path& to);

}  // namespace gpuready::platform
