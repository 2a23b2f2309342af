#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "foundation/base/format.h"
#include "system/platform/copying_posix.h"
#include "system/platform/files.h"
#include "system/platform/writing.h"

namespace gpuready::platform {
namespace {

// Whatever the umask: every user of a Python has to be able to read its start-up files.
constexpr mode_t kFileMode = 0644;
constexpr mode_t kPrivateMode = 0600;

tl::unexpected<Error> failed(std::string_view action, const Path& path) {
  const int code = errno;
  std::string hint;
  if (code == ENOSPC || code == EDQUOT) hint = kFullDiskHint;
  if (code == EACCES || code == EPERM || code == EROFS) hint = kNoRightsHint;
  return step_failed(format_text("cannot {} {}: {}", action, path.text(), std::strerror(code)),
                     hint);
}

FileDescriptor open_folder(const Path& folder) {
  return FileDescriptor(open(folder.text().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

Result<> sync_parent(const Path& path) {
  const FileDescriptor folder = open_folder(path.parent());
  // Some file systems cannot sync a folder.
  if (folder && fsync(folder.get()) != 0 && errno != EINVAL && errno != ENOTSUP) {
    return failed("save", path);
  }
  return {};
}

// Gives the mode that suits. The old group's rights must not pass to another group.
mode_t take_owner(const FileDescriptor& file, const struct stat& model) {
  const bool has_group = fchown(file.get(), model.st_uid, model.st_gid) == 0 ||
                         fchown(file.get(), static_cast<uid_t>(-1), model.st_gid) == 0;
  const mode_t mode = model.st_mode & 0777U;
  return has_group ? mode : (mode & 0707U) | (mode & 07U) << 3U;
}

// Changing a mode or an owner may fail on a Windows drive, where it does not matter.
bool fill(const std::string& draft, std::string_view contents, mode_t mode,
          const struct stat* owned_like = nullptr) {
  const FileDescriptor file(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kPrivateMode));
  if (!file) return false;
  if (owned_like != nullptr) mode = take_owner(file, *owned_like);
  fchmod(file.get(), mode);
  while (!contents.empty()) {
    const ssize_t count = write(file.get(), contents.data(), contents.size());
    if (count < 0) return false;
    contents.remove_prefix(static_cast<std::size_t>(count));
  }
  return fsync(file.get()) == 0;
}

Result<> publish(bool drafted, const Path& path) {
  if (drafted && rename(draft_of(path).c_str(), path.text().c_str()) == 0) return sync_parent(path);
  auto error = failed("write", path);
  unlink(draft_of(path).c_str());
  return error;
}

Result<> remove_contents(const Path& folder) {
  if (link_target(folder)) return {};
  for (const std::string& name : list_folder(folder)) {
    const Path path = folder / name;
    if (unlink(path.text().c_str()) == 0 || errno == ENOENT) continue;
    if (errno != EISDIR && errno != EPERM) return failed("remove", path);
    if (auto emptied = remove_contents(path); !emptied) return emptied;
    if (rmdir(path.text().c_str()) != 0) return failed("remove", path);
  }
  return {};
}

bool copy_to_draft(const FileDescriptor& source, const Path& to) {
  struct stat status {};
  if (!source || fstat(source.get(), &status) != 0) return false;
  const FileDescriptor copy(
      open(draft_of(to).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  ssize_t count = copy ? 1 : -1;
  while (count > 0) count = sendfile(copy.get(), source.get(), nullptr, std::size_t{1} << 30U);
  if (count < 0) return false;
  fchmod(copy.get(), take_owner(copy, status));
  const std::array times = {status.st_atim, status.st_mtim};
  futimens(copy.get(), times.data());
  return true;
}

Result<> copy_file(const Path& from, const Path& to) {
  return copy_open_file(FileDescriptor(open(from.text().c_str(), O_RDONLY | O_CLOEXEC)), from, to);
}

class PosixFolderLock final : public FolderLock {
 public:
  explicit PosixFolderLock(FileDescriptor folder) : folder_(std::move(folder)) {}

 private:
  FileDescriptor folder_;
};

}  // namespace

Result<> copy_open_file(const FileDescriptor& source, const Path& from, const Path& to) {
  if (copy_to_draft(source, to) && rename(draft_of(to).c_str(), to.text().c_str()) == 0) return {};
  auto error = failed("keep a copy of", from);
  unlink(draft_of(to).c_str());
  return error;
}

Result<> remove_draft(const Path& path) {
  struct stat status {};
  if (lstat(draft_of(path).c_str(), &status) != 0 || unlink(draft_of(path).c_str()) == 0) return {};
  return failed("remove", Path(draft_of(path)));
}

Result<> write_file(const Path& path, std::string_view contents) {
  if (auto removed = remove_draft(path); !removed) return removed;
  struct stat earlier {};
  const bool replaces = lstat(path.text().c_str(), &earlier) == 0 && S_ISREG(earlier.st_mode);
  return publish(fill(draft_of(path), contents, kFileMode, replaces ? &earlier : nullptr), path);
}

Result<> write_private_file(const Path& path, std::string_view contents) {
  if (auto removed = remove_draft(path); !removed) return removed;
  return publish(fill(draft_of(path), contents, kPrivateMode), path);
}

Result<> make_private(const Path& path) {
  struct stat status {};
  if (stat(path.text().c_str(), &status) != 0) return failed("read", path);
  // A disk that knows no modes says EPERM.
  if ((status.st_mode & 077U) != 0 && chmod(path.text().c_str(), status.st_mode & 0700U) != 0 &&
      errno != EPERM)
    return failed("protect", path);
  return {};
}

Result<> write_link(const Path& path, const std::string& target) {
  if (auto removed = remove_draft(path); !removed) return removed;
  return publish(symlink(target.c_str(), draft_of(path).c_str()) == 0, path);
}

Result<> make_folder(const Path& path) {
  struct stat parent {};
  const bool inherits = stat(path.parent().text().c_str(), &parent) == 0;
  const mode_t old_mask = umask(0);
  const int result = mkdir(path.text().c_str(), inherits ? (parent.st_mode & 0775U) | 0700U : 0755);
  umask(old_mask);
  if (result != 0 && errno != EEXIST) return failed("create", path);
  return sync_parent(path);
}

Result<> make_folders(const Path& path) {
  if (file_info(path).kind == FileInfo::Kind::Folder || path.parent() == path) return {};
  if (auto made = make_folders(path.parent()); !made) return made;
  if (mkdir(path.text().c_str(), 0777) != 0 && errno != EEXIST) return failed("create", path);
  return sync_parent(path);
}

Result<> make_private_folder(const Path& path) {
  if (mkdir(path.text().c_str(), 0700) != 0) return failed("create", path);
  return {};
}

Result<> rename_entry(const Path& from, const Path& to) {
  if (rename(from.text().c_str(), to.text().c_str()) != 0) return failed("create", to);
  return sync_parent(to);
}

std::FILE* open_to_append(const Path& path) { return std::fopen(path.text().c_str(), "abe"); }

Result<> remove_entry(const Path& path) {
  if (auto removed = remove_draft(path); !removed) return removed;
  struct stat status {};
  if (lstat(path.text().c_str(), &status) != 0) return {};
  const char* name = path.text().c_str();
  if ((S_ISDIR(status.st_mode) ? rmdir(name) : unlink(name)) != 0) return failed("remove", path);
  return sync_parent(path);
}

Result<> remove_tree(const Path& path) {
  // One sync for all: an environment has tens of thousands of files.
  return remove_contents(path).and_then([&] { return remove_entry(path); });
}

Result<> share_file(const Path& from, const Path& to, bool as_copy) {
  if (!as_copy && linkat(AT_FDCWD, from.text().c_str(), AT_FDCWD, to.text().c_str(), 0) == 0)
    return {};
  return copy_file(from, to);
}

Result<> move_file(const Path& from, const Path& to) {
  if (rename(from.text().c_str(), to.text().c_str()) == 0) return {};
  if (errno != EXDEV) return failed("move", from);
  return copy_file(from, to).and_then([&] { return drop_file(from); });
}

Result<> drop_file(const Path& path) {
  if (unlink(path.text().c_str()) != 0 && errno != ENOENT) return failed("remove", path);
  return {};
}

bool is_in_use(const Path& /*file*/) { return false; }

Result<std::unique_ptr<FolderLock>> lock_folder(const Path& folder) {
  FileDescriptor handle = open_folder(folder);
  if (!handle) return failed("open", folder);
  // Any other error is a file system without locks, where refusing would help nobody.
  if (flock(handle.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return folder_is_locked(folder);
  return std::make_unique<PosixFolderLock>(std::move(handle));
}

}  // namespace gpuready::platform
