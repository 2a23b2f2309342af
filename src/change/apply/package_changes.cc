#include "change/apply/package_changes.h"

#include <random>

#include "analysis/diagnose/remedies/advice.h"
#include "analysis/diagnose/several/other_gpu_packages.h"
#include "change/apply/file_backups.h"
#include "change/apply/installer_sequence.h"
#include "change/apply/reinstalling.h"
#include "change/apply/site_state.h"
#include "change/apply/staying_packages.h"
#include "change/plan/package_steps.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/journal/run.h"
#include "system/platform/writing.h"

namespace gpuready {
namespace {

// An installer that exits with 0 may have been told to do nothing, or to install elsewhere.
Result<> require_installed(const EnvironmentChangeContext& change_context,
                           const PackageInstallAction& change) {
  const auto machine = change_context.look();
  const Python python = as_it_is_now(*machine, change_context.python);
  const JournaledPackageVersions of_conda =
      change.by_conda ? installed_versions(change_context.catalog(), *machine, python, true)
                      : JournaledPackageVersions();
  const auto is_there = [&](const std::string& text) {
    const std::string name = name_in(text);
    const auto has_name = [&](const auto& each) {
      return normalised_package_name(each.name) == name;
    };
    if (change.by_conda) return name.empty() || std::ranges::any_of(of_conda, has_name);
    const auto required = Requirement::parse(text);
    const auto package = find_package(python, name);
    if (!required || !required->marker.empty()) return true;
    const SysPathEntry* site = own_site_of(python);
    const auto suits = [&](const InstalledPackage& each) {
      return required->range.allows(each.version);
    };
    return (package && suits(*package)) ||
           (site != nullptr && std::ranges::any_of(packages_named(*site, name), suits));
  };
  const auto missing = std::ranges::find_if_not(change.install, is_there);
  if (missing == change.install.end()) return {};
  return step_failed(format_text("the installer reported success, but {} is not in {}", *missing,
                                 machine->show(python.place())),
                     "Look in its settings for one that installs elsewhere, or not at all.");
}

// An installer records the URL that a package came from, including any token in it.
Result<> protect_origins(const EnvironmentChangeContext& change_context,
                         const PackageInstallAction& change) {
  if (change_context.installers.addresses.empty() || change.by_conda) return {};
  const auto machine = change_context.look();
  for (const InstalledPackage& package : site_packages(*machine, change_context.python)) {
    if (!has_secret(direct_url_of(*machine, package).value_or(DirectUrl()).url)) continue;
    const Path origin = package.dist_info / "direct_url.json";
    if (auto made = platform::make_private(origin); !made) return made;
  }
  return {};
}

Result<> require_no_harm(const EnvironmentChangeContext& change_context,
                         const PackageInstallFileBackups& files) {
  const auto machine = change_context.look();
  for (const auto& [victim, damage] : files.damage()) {
    // The packages of one framework share their files by design.
    if (has(change_context.framework.get().info().packages, victim)) continue;
    // An earlier release of the framework leaves such wheels behind.
    if (victim.starts_with("nvidia-") &&
        !user_of_wheel(*machine, as_it_is_now(*machine, change_context.python),
                       change_context.framework, victim))
      continue;
    return step_failed(format_text("{}, so the install was undone", damage),
                       advice_for_own_environment(change_context.framework));
  }
  return {};
}

}  // namespace

void prepare(const EnvironmentChangeContext& change_context, PackageInstallAction& change) {
  const auto machine = change_context.look();
  change.before = installed_versions(change_context.catalog(), *machine, change_context.python,
                                     change.by_conda);
  change.names_before = site_names(*machine, change_context.python);
  change.after.reset();
  change.kept = format_text("{:08x}", std::random_device()());
}

bool restore_secrets(PackageInstallAction& change, const Strings& addresses) {
  bool is_whole = true;
  const auto restore = [&](std::string& text) {
    for (const std::string& address : addresses)
      text = replace_all(text, without_secrets(address), address);
    is_whole = is_whole && !lacks_its_secret(text);
  };
  PackageSources& sources = change.terms.sources;
  restore(sources.index);
  for (Strings* list : {&change.install, &sources.extra_indexes, &sources.find_links})
    std::ranges::for_each(*list, restore);
  // The constraints file has variables in place of such URLs, and only the same setup can set them.
  return is_whole &&
         (!addresses.empty() || change.constraints.empty() ||
          !contains(platform::read_file(change.constraints, kLargestJournal).value_or(""),
                    kAddressVariable));
}

Strings sources_to_undo(const EnvironmentChangeContext& change_context,
                        const PackageInstallAction& change) {
  const auto machine = change_context.look();
  PackageInstallFileBackups files(change_context.python, change);
  const bool has_files = files.open(*machine).value_or(false) && !files.has_lost_files();
  const auto is_gone = [&](const JournaledPackageVersion& each) {
    return change.after && !has(*change.after, each);
  };
  if (has_files || std::ranges::none_of(change.before, is_gone)) return {};
  const auto installer = (change.by_conda ? Installer::for_conda : Installer::for_wheels)(
      change_context.catalog(), *machine, change_context.python, change_context.installers);
  Strings sources = installer ? installer->sources_of({}) : Strings();
  for (const JournaledPackageVersion& each : change.before) {
    if (is_gone(each) && !each.source.empty()) add_once(sources, each.source);
  }
  return sources;
}

PackageInstallResult carry_out(const EnvironmentChangeContext& change_context,
                               PackageInstallAction& change,
                               const std::function<Result<>()>& save) {
  InstallerCommandRunner sequence(change_context, change);
  if (!sequence.result()) return {sequence.result(), true};
  PackageInstallFileBackups files(change_context.python, change);
  if (auto kept = files.keep_everything(); !kept) return {kept, files.discard().has_value()};
  sequence.carry_out();
  if (auto kept = files.keep_replaced_image_files(); !kept) return {kept};
  Result<> result =
      sequence.result().and_then([&] { return require_installed(change_context, change); });
  result = result.and_then([&] { return protect_origins(change_context, change); });
  files.compare(sequence.result() ? PackageInstallFileBackups::InstallerExitState::Succeeded
                                  : PackageInstallFileBackups::InstallerExitState::Failed);
  result = result.and_then([&] { return require_no_harm(change_context, files); });
  if (result) {
    change.after = installed_versions(change_context.catalog(), *change_context.look(),
                                      change_context.python, change.by_conda);
    return {save().and_then([&] { return files.drop_unchanged_backups(); })};
  }
  Strings notes;
  const auto restored =
      files.restore(*change_context.look(), {}, notes).and_then([&] { return files.discard(); });
  for (const std::string& note : notes) result.error().hint += "\n" + note;
  return {result, restored.has_value()};
}

Result<> undo_changes(const EnvironmentChangeContext& change_context, PackageInstallAction& change,
                      bool resuming, const std::function<Result<>()>& save, Strings& kept) {
  const auto machine = change_context.look();
  PackageInstallFileBackups files(change_context.python, change);
  const Result<bool> has_list = files.open(*machine);
  if (!has_list) return failure_of(has_list);
  Result<> taken;
  if (*has_list && files.is_partial() && !change.after && !has_begun(change_context, change)) {
    taken = files.rescue(*machine, kept);
  } else if (*has_list && (files.is_partial() || files.has_lost_files())) {
    kept.emplace_back(
        "Some of the files that were kept for undo are gone, so the earlier versions have to be "
        "installed again.");
    taken = files.rescue(*machine, kept);
    if (taken && !change.after) taken = finish_by_installer(change_context, change).and_then(save);
    if (taken) taken = undo_by_installer(change_context, change, false, kept);
  } else if (*has_list) {
    if (!files.is_settled()) files.compare(PackageInstallFileBackups::InstallerExitState::Unseen);
    taken = files.restore(
        *machine,
        change.after ? staying_packages(change_context, change, files.packages(), resuming, kept)
                     : staying_after_kill(change_context, change, files.packages(), kept),
        kept);
  } else if (change.after) {
    taken = undo_by_installer(change_context, change, resuming && change.kept.empty(), kept);
  } else if (change.kept.empty() && has_begun(change_context, change)) {
    taken = finish_by_installer(change_context, change).and_then(save).and_then([&] {
      return undo_by_installer(change_context, change, resuming, kept);
    });
  }
  return taken.and_then([&] { return files.discard(); });
}

std::optional<std::string> note_on_kept_files(const Machine& machine, const Python& python) {
  const Path folder = kept_files_folder(python);
  std::uint64_t bytes = 0;
  for (const std::string& name : files_below(folder)) {
    if (!name.ends_with(".json")) bytes += platform::file_info(folder / name).size;
  }
  if (bytes == 0) return std::nullopt;
  return format_text(
      "For undo, {} of replaced files are kept. You can delete this folder, but undo then has to "
      "download them:\n  {}",
      size_in_words(static_cast<int>((bytes + 999'999) / 1'000'000)), machine.word(folder.text()));
}

}  // namespace gpuready
