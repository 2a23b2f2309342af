// The backups that undo an installer's work. Before it runs, every file that it could touch gets a
// hard link in a folder of ours. Afterwards only the backups of replaced or removed files stay.
#pragma once

#include <set>

#include "change/apply/file_owners.h"
#include "change/apply/image_files.h"
#include "change/apply/set_aside.h"
#include "change/apply/tree_contents.h"
#include "model/journal/backup_list.h"
#include "model/python/python.h"

namespace gpuready {

// This folder is in site-packages, since a hard link must be on the same disk.
Path kept_files_folder(const Python& python);
Path set_aside_folder(const Python& python);

class PackageInstallFileBackups {
 public:
  using PackageNames = std::set<std::string>;

  // How the installer ended. With Unseen, the user may have changed files since.
  enum class InstallerExitState { Succeeded, Failed, Unseen };

  PackageInstallFileBackups(const Python& python, const PackageInstallAction& change);

  Result<> keep_everything();
  // Completes the backups once the installer has ended.
  Result<> keep_replaced_image_files();
  // False if there is no list: the installer never started, or the user has deleted the backups.
  Result<bool> open(const Machine& machine);
  bool is_settled() const { return list_.is_settled; }
  // Whether it stopped while it held files of a container's image, which then have no backup.
  bool is_partial() const { return is_partial_; }

  // Whether backups that undo needs are gone. Scratch disks are often cleaned automatically.
  bool has_lost_files() const;
  // Sets aside the remaining backups that no index can supply again.
  Result<> rescue(const Machine& machine, Strings& notes) const;

  // Works out what the installer did. Nothing is written.
  void compare(InstallerExitState end);
  // After `compare`: "NAME overwrites FILE, which belongs to OTHER", with OTHER as the key.
  const std::map<std::string, std::string>& damage() const { return damage_; }
  // After `compare`: saves the list, and deletes the backups of unchanged files.
  Result<> drop_unchanged_backups();

  // The packages that the installer brought, changed or removed.
  PackageNames packages() const;
  // The packages in `staying` are not restored.
  Result<> restore(const Machine& machine, PackageNames staying, Strings& notes);
  Result<> discard() const;

 private:
  Path whole_list_file() const { return folder_ / "list.json"; }
  Path list_file() const { return is_partial_ ? folder_ / "partial.json" : whole_list_file(); }
  Path copy_of(const FileStateInBackupIndex& earlier) const { return folder_ / earlier.mark; }
  std::vector<PackageFileList> owners() const;
  FolderContents survey(const std::vector<PackageFileList>& owners) const;
  bool is_as_before(const FileStateInBackupIndex& earlier, const FolderEntryState& found) const;
  PackageNames touched_packages(const std::vector<PackageFileList>& owners,
                                const FolderContents& now) const;
  bool may_be_installers(const std::string& path, const FileStateInBackupIndex* earlier,
                         const PackageNames& touched, InstallerExitState end) const;
  FileStateInBackupIndex as_written(const std::string& path, const FolderEntryState& found,
                                    const PackageFileList* owner, InstallerExitState end) const;
  Result<> clear(const FileStateInBackupIndex& written, const DisplacedFilesFolder& aside) const;
  Result<> bring_back(const FileStateInBackupIndex& earlier,
                      const DisplacedFilesFolder& aside) const;

  const PackageInstallAction& change_;
  Path site_;
  Path base_;       // what the lists' paths start from
  bool is_shared_;  // base_ holds other software too, as /usr/local does
  Path folder_;
  Path aside_folder_;
  FilesBeforeAndAfterInstall list_;
  HeldImageFiles held_;
  bool is_partial_ = false;
  BackupEntries unchanged_;          // their backups can be deleted
  BackupEntries taken_from_others_;  // removed with one package, though another lists them too
  std::map<std::string, std::string> damage_;
};

}  // namespace gpuready
