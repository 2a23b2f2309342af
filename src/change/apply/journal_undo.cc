// Merges the two stores into one history, and undoes it in order.
#include "change/apply/entry_changes.h"
#include "change/apply/in_use.h"
#include "change/apply/journal.h"
#include "change/apply/new_environment.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

bool needs_installer_to_undo(const JournalRun* run) {
  return std::ranges::any_of(run->steps, [](const Step& step) {
    const auto* change = std::get_if<PackageInstallAction>(&step.action);
    return change != nullptr && change->kept.empty();
  });
}

// Packages come first, by their names.
std::string names_of(Paths added) {
  std::ranges::sort(added, {}, [](const Path& each) {
    return std::pair(!contains(each.text(), ".dist-info"), each.text());
  });
  Strings names;
  for (const Path& path : added) {
    const Path named(before(path.text(), ".dist-info"), path.flavour());
    if (names.empty() || names.back() != named.name()) names.push_back(named.name());
  }
  return join_with_and(names);
}

}  // namespace

std::vector<Journal::JournalRunsOfOneCommand> Journal::changes() const {
  std::vector<const JournalRun*> runs;
  for (const JournalRun& run : inside_.runs) runs.push_back(&run);
  std::vector<JournalRunsOfOneCommand> changes;
  const auto take_later_runs = [&](const auto& is_later) {
    for (; !runs.empty() && is_later(*runs.back()); runs.pop_back())
      changes.push_back({nullptr, {runs.back()}});
  };
  for (auto outside = outside_.runs.rbegin(); outside != outside_.runs.rend(); ++outside) {
    const auto is_since = [&](const JournalRun& run) { return run.number >= outside->first_run; };
    // If another environment has replaced this one, all of its runs are later.
    const bool replaced = outside->creation() != nullptr && !stands(*outside);
    take_later_runs([&](const JournalRun& run) {
      // An outside step of `fix` belongs to only one inside run.
      const bool is_other = run.command != outside->command ||
                            (run.command == "fix" && run.number > outside->first_run);
      return replaced || (is_since(run) && is_other && outside->finished);
    });
    JournalRunsOfOneCommand& change = changes.emplace_back(JournalRunsOfOneCommand{&*outside});
    for (; !runs.empty() && is_since(*runs.back()); runs.pop_back())
      change.inside.push_back(runs.back());
  }
  take_later_runs([](const JournalRun&) { return true; });
  return changes;
}

Result<> Journal::undo_last_change(Strings& kept) {
  const JournalRunsOfOneCommand change = changes().front();
  if (auto locked = change.outside == nullptr ? Result<>() : lock_outside(); !locked) return locked;
  const bool made_it = change.outside != nullptr && stands(*change.outside);
  if (auto unused = made_it ? require_unused(place_) : Result<>(); !unused) return unused;
  const Paths added_before = made_it ? additions() : Paths();
  const std::size_t notes_before = kept.size();
  // An untouched environment from an older setup is removed as a whole.
  const bool goes_whole = made_it && std::ranges::any_of(change.inside, needs_installer_to_undo) &&
                          added_before.empty();
  for (std::size_t count = goes_whole ? 0 : change.inside.size(); count > 0; --count) {
    if (auto undone = undo_last_run(kept); !undone) return undone;
  }
  if (change.outside == nullptr) return {};
  // What the steps have brought back, such as the venv's first pip, is not the user's.
  const bool is_untouched = added_before.empty() && kept.size() == notes_before;
  Paths added = made_it && !is_untouched ? additions() : Paths();
  Paths users = added;
  std::erase_if(users, [&](const Path& each) { return !has(added_before, each); });
  if (!users.empty()) added = users;
  if (made_it && added.empty()) inside_.runs.clear();
  if (!added.empty()) {
    kept.push_back(format_text("Kept the environment {}: you have added or changed {}.",
                               look_()->show(place_), names_of(added)));
  }
  outside_.runs.back().finished = false;
  while (!outside_.runs.back().steps.empty()) {
    if (platform::interrupted()) return step_failed("interrupted");
    if (auto undone = undo_last_step_outside(!added.empty(), kept); !undone) return undone;
  }
  return forget_outside_run();
}

// On a full disk the journal cannot be saved until something is removed. That is safe: undoing a
// step a second time has no effect.
Result<> Journal::revert_last_step(Strings& kept) {
  JournalRun& run = inside_.runs.back();
  if (platform::interrupted()) return step_failed("interrupted");
  Step& step = run.steps.back();
  if (auto unused = check_not_in_use(step); !unused) return unused;
  const bool resuming = !step.done;
  run.finished = false;
  step.done = false;
  if (auto saved = inside_.save(); !saved && saved.error().hint != platform::kFullDiskHint)
    return saved;
  return revert(step, resuming, kept);
}

Result<> Journal::undo_last_step(Strings& kept) {
  if (inside_.runs.back().steps.empty()) return forget_last_step();
  return revert_last_step(kept).and_then([&] { return forget_last_step(); });
}

Result<> Journal::undo_last_run(Strings& kept) {
  for (Steps& steps = inside_.runs.back().steps; steps.size() > 1; steps.pop_back()) {
    if (auto undone = revert_last_step(kept); !undone) return undone;
  }
  return undo_last_step(kept);
}

Result<> Journal::undo_last_step_outside(bool spare_environment, Strings& kept) {
  JournalRun& run = outside_.runs.back();
  Step step = run.steps.back();
  const bool is_creation = &run.steps.back() == run.creation();
  Result<> undone;
  if (is_creation && spare_environment) {
    undone = remove_token(place_);
  } else if (is_creation) {
    // A rerun of setup must not see the environment as complete. If the disk is too full to save
    // that, the removal frees space.
    run.steps.back().done = false;
    static_cast<void>(outside_.save());
    undone = revert(step, false, kept);
  } else {
    undone = outside_.save().and_then([&] { return revert(step, false, kept); });
  }
  for (auto folder = step.folders.rbegin(); undone && folder != step.folders.rend(); ++folder)
    undone = remove_if_empty(*folder);
  if (!undone) return undone;
  run.steps.pop_back();
  if (is_creation) run.contents.reset();
  return outside_.save();
}

}  // namespace gpuready
