// Makes the backups, and works out what the installer did. restoring.cc restores them.
#include "change/apply/file_backups.h"

#include "change/apply/file_digests.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/requirement.h"
#include "model/journal/run.h"
#include "system/platform/process.h"
#include "system/platform/writing.h"

namespace gpuready {
namespace {

using Kind = PathContentSnapshot::Kind;

// The folder that holds both site-packages and the programs that packages install.
Path base_of(const Python& python) {
  const Path site = python.own_site.normal();
  if (python.kind != Python::Kind::System && site.is_in(python.prefix.normal()))
    return python.prefix.normal();
  if (!site.is_windows()) return site.parent().parent().parent();
  return lower(site.parent().name()) == "lib" ? site.parent().parent() : site.parent();
}

bool has_other_size(const RecordedFileDigest& claim, const FolderEntryState& found) {
  return !claim.size.empty() && claim.size != std::to_string(found.info.size);
}

// Many wheels install a tests/__init__.py, which nothing imports.
bool is_needed_code(const std::string& path) {
  if (contains(path, ".so") || path.ends_with(".dll") || path.ends_with(".pyd")) return true;
  return path.ends_with(".py") &&
         !has(Strings{"docs", "examples", "test", "tests"}, before(after(path, "-packages/"), "/"));
}

}  // namespace

Path kept_files_folder(const Python& python) { return python.own_site / ".gpuready/kept"; }

Path set_aside_folder(const Python& python) { return python.own_site / ".gpuready/set-aside"; }

PackageInstallFileBackups::PackageInstallFileBackups(const Python& python,
                                                     const PackageInstallAction& change)
    : change_(change),
      site_(python.own_site.normal()),
      base_(base_of(python)),
      is_shared_(python.kind == Python::Kind::System),
      folder_(kept_files_folder(python) / change.kept),
      aside_folder_(set_aside_folder(python) / change.kept) {}

std::vector<PackageFileList> PackageInstallFileBackups::owners() const {
  return change_.by_conda ? owners_by_conda(base_) : owners_by_record(base_, site_);
}

FolderContents PackageInstallFileBackups::survey(const std::vector<PackageFileList>& owners) const {
  const std::string site = site_.below(base_).value_or("");
  const auto is_left_out = [&](const std::string& path) {
    return path.ends_with(".gpuready") || path == "pkgs" || path == "envs";
  };
  FolderContents found;
  if (change_.by_conda) survey_folder(base_, "", found, is_left_out);
  // site-packages may be behind a link.
  if (!found.contains(site)) survey_folder(base_, site, found, is_left_out);
  if (change_.by_conda) return found;
  const char* programs = base_.is_windows() ? "Scripts" : "bin";
  for (const std::string& top :
       is_shared_ ? Strings() : Strings{programs, "etc", "include", "share"}) {
    if (look_at(base_ / top).kind == Kind::Folder) found[top] = {Kind::Folder};
    survey_folder(base_, top, found);
  }
  for (const PackageFileList& owner : owners) {
    for (const auto& [path, claim] : owner.files) {
      if (found.contains(path)) continue;
      if (const FolderEntryState each = look_at(base_ / path); each.kind != Kind::Absent)
        found[path] = each;
    }
  }
  return found;
}

Result<> PackageInstallFileBackups::keep_everything() {
  // A file may have been in a folder that others could not enter.
  if (auto made =
          platform::make_folders(folder_).and_then([&] { return platform::make_private(folder_); });
      !made)
    return made;
  const std::vector<PackageFileList> all = owners();
  std::map<std::string_view, const PackageFileList*> owner_of;
  for (const PackageFileList& owner : all) {
    for (const auto& [path, claim] : owner.files) owner_of[path] = &owner;
  }
  list_ = {};
  const FolderContents contents = survey(all);
  held_ = HeldImageFiles(base_, contents);
  is_partial_ = !held_.empty();
  for (const auto& [path, found] : contents) {
    FileStateInBackupIndex& entry =
        list_.before.emplace_back(FileStateInBackupIndex{path, found.kind, found.target});
    const PackageFileList* owner = found.kind == Kind::Folder ? nullptr : owner_of[path];
    if (owner != nullptr) entry.owner = owner->name;
    if (found.kind != Kind::File) continue;
    if (platform::interrupted()) return step_failed("interrupted");
    if (owner != nullptr && owner->can_be_fetched) entry.content = owner->files.at(path).digest;
    entry.mark = std::to_string(list_.before.size());
    // The user's patches are always kept on disk, where they outlast a crash.
    if (held_.contains(path) && !(owner != nullptr && has_other_size(owner->files.at(path), found)))
      continue;
    auto shared = platform::share_file(base_ / path, copy_of(entry), is_edited_in_place(path));
    // A file that only another user can read, and that no package lists, needs no backup.
    if (!shared && (owner != nullptr || platform::may(FileAccessMode::Read, base_ / path)))
      return shared;
  }
  return platform::write_file(list_file(), backup_list_to_json(list_));
}

Result<> PackageInstallFileBackups::keep_replaced_image_files() {
  const HeldImageFiles held = std::move(held_);
  for (const FileStateInBackupIndex& earlier : list_.before) {
    if (auto kept = held.keep_if_replaced(earlier.path, copy_of(earlier)); !kept) return kept;
  }
  return {};
}

Result<bool> PackageInstallFileBackups::open(const Machine& machine) {
  is_partial_ = look_at(whole_list_file()).kind == Kind::Absent;
  if (change_.kept.empty() || look_at(list_file()).kind == Kind::Absent) return false;
  const auto text = platform::read_file(list_file(), 8 * kLargestJournal);
  auto list = text ? backup_list_from_json(*text, base_) : bad_input("cannot be read");
  if (!list) return unreadable_journal(machine, list_file(), list.error());
  list_ = std::move(*list);
  return true;
}

// A file whose backup is gone has been restored already.
bool PackageInstallFileBackups::is_as_before(const FileStateInBackupIndex& earlier,
                                             const FolderEntryState& found) const {
  if (earlier.kind != Kind::File)
    return found.kind == earlier.kind && found.target == earlier.content;
  return (found.kind == Kind::File && have_same_bytes(copy_of(earlier), base_ / earlier.path)) ||
         look_at(copy_of(earlier)).kind == Kind::Absent;
}

PackageInstallFileBackups::PackageNames PackageInstallFileBackups::touched_packages(
    const std::vector<PackageFileList>& owners, const FolderContents& now) const {
  PackageNames touched(change_.remove.begin(), change_.remove.end());
  if (change_.reinstall || !change_.remove.empty()) {
    for (const std::string& text : change_.install) touched.insert(name_in(text));
  }
  PackageNames lists;
  for (const FileStateInBackupIndex& earlier : list_.before) {
    if (earlier.owner.empty() ||
        !(earlier.path.ends_with(".dist-info/RECORD") || earlier.path.starts_with("conda-meta/")))
      continue;
    lists.insert(earlier.path);
    if (!now.contains(earlier.path) || !is_as_before(earlier, now.at(earlier.path)))
      touched.insert(earlier.owner);
  }
  PackageNames folders;
  for (const FileStateInBackupIndex& earlier : list_.before) {
    if (earlier.path.ends_with(".dist-info")) folders.insert(earlier.path + "/RECORD");
  }
  for (const PackageFileList& owner : owners) {
    if (!lists.contains(owner.list) && !folders.contains(owner.list)) touched.insert(owner.name);
  }
  return touched;
}

// Whether the installer may have written a file that no package of this change lists.
bool PackageInstallFileBackups::may_be_installers(const std::string& path,
                                                  const FileStateInBackupIndex* earlier,
                                                  const PackageNames& touched,
                                                  InstallerExitState end) const {
  if (is_bytecode(path) || path == "conda-meta/history") return true;
  if (earlier != nullptr) return touched.contains(earlier->owner);
  const Path file = base_ / path;
  if (file.name().starts_with(".tmp") || file.name().starts_with('~')) return true;
  // An installer that has finished has listed its files, except those that conda's scripts make.
  if (!change_.by_conda && (end == InstallerExitState::Succeeded || !file.is_in(site_)))
    return false;
  // Users put their own files in the top folder.
  return end == InstallerExitState::Failed || (file.parent() != site_ && file.parent() != base_);
}

FileStateInBackupIndex PackageInstallFileBackups::as_written(const std::string& path,
                                                             const FolderEntryState& found,
                                                             const PackageFileList* owner,
                                                             InstallerExitState end) const {
  FileStateInBackupIndex entry{path, found.kind, found.target, owner == nullptr ? "" : owner->name};
  if (found.kind != Kind::File || is_bytecode(path)) return entry;
  if (owner != nullptr) entry.content = digest_by_claim(owner->files.at(path), found.info.size);
  if (end != InstallerExitState::Unseen) entry.mark = stamp_of(found.info);
  const bool is_note = contains(path, ".dist-info/") || path.starts_with("conda-meta/");
  if (entry.content.empty() && (end != InstallerExitState::Unseen || is_note))
    entry.content = digest_of(base_ / path);
  return entry;
}

void PackageInstallFileBackups::compare(InstallerExitState end) {
  const std::vector<PackageFileList> all = owners();
  const FolderContents now = survey(all);
  const PackageNames touched = touched_packages(all, now);
  std::map<std::string_view, const PackageFileList*> ours;
  std::map<std::string_view, const PackageFileList*> others;
  for (const PackageFileList& owner : all) {
    for (const auto& [path, claim] : owner.files)
      (touched.contains(owner.name) ? ours : others)[path] = &owner;
  }
  FilesBeforeAndAfterInstall changed;
  const auto note_written = [&](const std::string& path, const FileStateInBackupIndex* earlier) {
    const FolderEntryState& found = now.at(path);
    const PackageFileList* owner = found.kind == Kind::Folder ? nullptr : ours[path];
    if (owner == nullptr && found.kind != Kind::Folder &&
        !may_be_installers(path, earlier, touched, end))
      return false;
    changed.written.push_back(as_written(path, found, owner, end));
    return true;
  };
  std::set<std::string_view> known;
  for (const FileStateInBackupIndex& earlier : list_.before) {
    const std::string& path = earlier.path;
    known.insert(path);
    const FolderEntryState found = now.contains(path) ? now.at(path) : look_at(base_ / path);
    const bool is_same = is_as_before(earlier, found);
    bool is_kept = !is_same && found.kind == Kind::Absent;
    // All of a replaced package is kept, in case its successor is uninstalled before the undo.
    if (now.contains(path) &&
        (!is_same || (touched.contains(earlier.owner) && ours[path] != nullptr)))
      is_kept = note_written(path, &earlier);
    if (!is_same && others[path] != nullptr && earlier.kind == Kind::File) {
      if (found.kind == Kind::Absent) taken_from_others_.push_back(earlier);
      if (ours[path] != nullptr && is_needed_code(path)) {
        damage_[others[path]->name] =
            format_text("{} overwrites {}, which belongs to {}", ours[path]->name,
                        (base_ / path).name(), others[path]->name);
      }
    }
    (is_kept ? changed.before : unchanged_).push_back(earlier);
  }
  for (const auto& [path, found] : now) {
    if (!known.contains(path)) note_written(path, nullptr);
  }
  list_ = std::move(changed);
}

Result<> PackageInstallFileBackups::drop_unchanged_backups() {
  // NVIDIA's wheels all list nvidia/__init__.py, and uninstalling any one removes it.
  for (const FileStateInBackupIndex& earlier : taken_from_others_) {
    const Path path = base_ / earlier.path;
    auto shared = platform::make_folders(path.parent()).and_then([&] {
      return platform::share_file(copy_of(earlier), path, true);
    });
    if (!shared) return shared;
    list_.written.push_back({earlier.path, Kind::File, digest_of(path), earlier.owner});
  }
  list_.is_settled = true;
  if (auto saved = platform::write_file(whole_list_file(), backup_list_to_json(list_)); !saved)
    return saved;
  if (auto dropped = is_partial_ ? platform::drop_file(list_file()) : Result<>(); !dropped)
    return dropped;
  for (const FileStateInBackupIndex& earlier : unchanged_) {
    if (earlier.kind != Kind::File) continue;
    if (auto dropped = platform::drop_file(copy_of(earlier)); !dropped) return dropped;
  }
  return {};
}

PackageInstallFileBackups::PackageNames PackageInstallFileBackups::packages() const {
  PackageNames names;
  for (const BackupEntries* entries : {&list_.before, &list_.written}) {
    for (const FileStateInBackupIndex& entry : *entries) {
      if (!entry.owner.empty() && !is_bytecode(entry.path)) names.insert(entry.owner);
    }
  }
  return names;
}

}  // namespace gpuready
