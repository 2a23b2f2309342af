#include "change/apply/image_files.h"

#include "change/apply/file_digests.h"

namespace gpuready {

HeldImageFiles::HeldImageFiles(const Path& base, const FolderContents& survey) : base_(base) {
  const std::uint64_t layer_time = platform::writable_layer_time(base);
  std::multimap<std::uint64_t, const std::string*, std::greater<>> by_size;
  for (const auto& [path, found] : survey) {
    if (found.kind == PathContentSnapshot::Kind::File && found.info.changed < layer_time &&
        !is_edited_in_place(path))
      by_size.emplace(found.info.size, &path);
  }
  for (const auto& [size, path] : by_size) {
    File file{stamp_of(survey.at(*path).info),
              is_bytecode(*path) ? nullptr : platform::hold_file(base / *path)};
    if (file.held || is_bytecode(*path)) files_.emplace(*path, std::move(file));
  }
}

Result<> HeldImageFiles::keep_if_replaced(const std::string& path, const Path& backup) const {
  const auto file = files_.find(path);
  if (file == files_.end() || !file->second.held ||
      stamp_of(look_at(base_ / path).info) == file->second.stamp)
    return {};
  return file->second.held->copy_to(backup);
}

bool is_edited_in_place(const std::string& path) {
  return path == "conda-meta/history" || path.ends_with(".pth");
}

}  // namespace gpuready
