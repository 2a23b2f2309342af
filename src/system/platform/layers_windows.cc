// Windows has no overlay file system.
#include "system/platform/layers.h"

namespace gpuready::platform {

std::uint64_t writable_layer_time(const Path& /*folder*/) { return 0; }

std::unique_ptr<HeldFile> hold_file(const Path& /*path*/) { return nullptr; }

}  // namespace gpuready::platform
