#include "change/apply/file_owners.h"

#include <nlohmann/json.hpp>

#include "foundation/base/format.h"
#include "model/journal/run.h"
#include "model/python/packages.h"
#include "system/platform/files.h"

namespace gpuready {
namespace {

std::string text_of(const Path& file) {
  return platform::read_file(file, kLargestJournal).value_or("");
}

// Leaves out a file that is outside `base`.
void add_claim(const WheelRecordEntry& entry, const Path& base, const Path& site,
               PackageFileList& owner) {
  const auto path = (site / entry.path).normal().below(base);
  if (!path || path->empty()) return;
  owner.files[*path] = {
      std::string(entry.digest.starts_with("sha256=") ? trim(entry.digest, "=") : ""), entry.size};
}

// What `setup.py install` leaves, which pip before 23.1 runs where the package wheel is absent.
std::optional<PackageFileList> owner_by_egg_info(const Path& base, const Path& folder) {
  const auto package = package_from_record(folder);
  const auto list = (folder / "installed-files.txt").below(base);
  const std::string text = text_of(folder / "installed-files.txt");
  if (!package || !list || text.empty()) return std::nullopt;
  PackageFileList owner{package->name, *list};
  owner.files[*list] = {};
  for (const std::string_view line : lines(text))
    add_claim({std::string(line)}, base, folder, owner);
  return owner;
}

}  // namespace

std::vector<PackageFileList> owners_by_record(const Path& base, const Path& site) {
  std::vector<PackageFileList> owners;
  for (const std::string& name : platform::list_folder(site)) {
    if (auto legacy = name.ends_with(".egg-info") && !name.starts_with('~')
                          ? owner_by_egg_info(base, site / name)
                          : std::nullopt)
      owners.push_back(std::move(*legacy));
    const bool is_record = name.ends_with(".dist-info") && !name.starts_with('~');
    const auto package = is_record ? package_from_record(site / name) : std::nullopt;
    if (!package) continue;
    const Strings notes = platform::list_folder(package->dist_info);
    const bool has_origin = std::ranges::binary_search(notes, "direct_url.json");
    PackageFileList& owner = owners.emplace_back(
        PackageFileList{package->name, (package->dist_info / "RECORD").below(base).value_or(""),
                        !has_origin && !package->version.is_local()});
    for (const WheelRecordEntry& entry : parse_record(text_of(package->dist_info / "RECORD")))
      add_claim(entry, base, site, owner);
    // uv adds its own metadata files to RECORD last.
    for (const std::string& note : notes) {
      if (const auto path = (package->dist_info / note).below(base)) owner.files.try_emplace(*path);
    }
    // conda changes files after it has unpacked them.
    if (trim(text_of(package->dist_info / "INSTALLER")) != "conda") continue;
    for (auto& [path, claim] : owner.files) claim = {};
  }
  return owners;
}

std::vector<PackageFileList> owners_by_conda(const Path& prefix) {
  std::vector<PackageFileList> owners;
  for (const std::string& file : platform::list_folder(prefix / "conda-meta")) {
    Strings parts = split(file, "-");  // NAME-VERSION-BUILD.json
    if (!file.ends_with(".json") || parts.size() < 3) continue;
    parts.resize(parts.size() - 2);
    PackageFileList& owner =
        owners.emplace_back(PackageFileList{join(parts, "-"), "conda-meta/" + file, true});
    owner.files[owner.list] = {};
    const auto json = nlohmann::json::parse(text_of(prefix / owner.list), nullptr, false);
    if (!json.contains("files")) continue;
    for (const nlohmann::json& each : json["files"]) {
      if (each.is_string()) owner.files[replace_all(each.get<std::string>(), "\\", "/")] = {};
    }
  }
  return owners;
}

std::string digest_by_claim(const RecordedFileDigest& claim, std::uint64_t size) {
  return claim.size == std::to_string(size) ? claim.digest : "";
}

}  // namespace gpuready
