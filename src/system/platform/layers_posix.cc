#include <fcntl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/vfs.h>

#include <array>

#include "system/platform/copying_posix.h"
#include "system/platform/files.h"
#include "system/platform/layers.h"

namespace gpuready::platform {
namespace {

constexpr long kOverlayMagic = 0x794c7630;

// statx is declared here, since the wheels are built against glibc 2.17, which lacks it.
#ifdef __x86_64__
constexpr long kStatxCall = 332;
#else
constexpr long kStatxCall = 291;
#endif
constexpr std::uint32_t kBirthTime = 0x800;
struct StatxAnswer {
  std::uint32_t filled_in;
  std::array<char, 76> before;
  std::uint64_t birth_seconds;
  std::uint32_t birth_nanoseconds;
  std::array<char, 164> after;
};
static_assert(sizeof(StatxAnswer) == 256);

bool is_on_overlay(const Path& folder) {
  struct statfs system {};
  return statfs(folder.text().c_str(), &system) == 0 && system.f_type == kOverlayMagic;
}

bool raise_limit_on_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

class PosixHeldFile final : public HeldFile {
 public:
  PosixHeldFile(FileDescriptor file, Path path) : file_(std::move(file)), path_(std::move(path)) {}

  Result<> copy_to(const Path& to) const override { return copy_open_file(file_, path_, to); }

 private:
  FileDescriptor file_;
  Path path_;
};

}  // namespace

std::uint64_t writable_layer_time(const Path& folder) {
  Path top = real_path(folder).value_or(folder);
  if (!is_on_overlay(top)) return 0;
  // The overlay's top folder is always the writable layer's own.
  while (top.parent() != top && is_on_overlay(top.parent())) top = top.parent();
  StatxAnswer answer{};
  if (syscall(kStatxCall, AT_FDCWD, top.text().c_str(), 0, kBirthTime, &answer) != 0 ||
      (answer.filled_in & kBirthTime) == 0)
    return 0;
  return answer.birth_seconds * 1'000'000'000 + answer.birth_nanoseconds;
}

std::unique_ptr<HeldFile> hold_file(const Path& path) {
  [[maybe_unused]] static const bool kIsRaised = raise_limit_on_open_files();
  const FileDescriptor opened(open(path.text().c_str(), O_RDONLY | O_CLOEXEC));
  // The low numbers stay free for everything else that the process opens.
  FileDescriptor held(fcntl(opened.get(), F_DUPFD_CLOEXEC, FD_SETSIZE));
  return held ? std::make_unique<PosixHeldFile>(std::move(held), path) : nullptr;
}

}  // namespace gpuready::platform
