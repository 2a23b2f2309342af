#include "journal/setup_record.h"

#include <algorithm>

#include "base/format.h"
#include "base/lists.h"
#include "journal/run.h"

namespace gpuready {

Step OutsideStep::shown() const {
  Step step{.summary = summary, .done = done};
  if (!commands.empty()) step.argv = commands.back().argv;
  return step;
}

const OutsideStep* SetupRecord::creation() const {
  return first_where(steps, [](const OutsideStep& each) {
    return std::holds_alternative<NewEnvironment>(each.action);
  });
}

Path state_folder(const Machine& machine) {
  const Path named =
      machine.path(machine.value_of(machine.is_windows() ? "LOCALAPPDATA" : "XDG_STATE_HOME"));
  const Path state = named.is_absolute() ? named : machine.home() / ".local/state";
  return state.is_absolute() ? state / "gpuready" : Path();
}

Path records_folder(const Machine& machine, const Path& environment) {
  const Path state = state_folder(machine);
  return state.empty() ? state
                       : state / fingerprint(machine.is_windows() ? lower(environment.text())
                                                                  : environment.text());
}

Result<std::vector<SetupRecord>> read_records(const Machine& machine, const Path& folder) {
  std::vector<SetupRecord> records;
  for (const int number : folder.empty() ? std::vector<int>() : numbers_in(machine, folder)) {
    const Path file = numbered_file(folder, number);
    const auto text = machine.read(file, kLargestJournal);
    auto record = text ? record_from_json(*text) : bad_input("cannot be read");
    if (!record) return unreadable_journal(machine, file, record.error());
    record->number = number;
    records.push_back(std::move(*record));
  }
  return records;
}

Path token_file(const Path& environment) { return environment / ".gpuready/made-by-setup"; }

bool still_stands(const Machine& machine, const SetupRecord& record) {
  const OutsideStep* creation = record.creation();
  return creation != nullptr && machine.text(token_file(record.environment)) ==
                                    std::get<NewEnvironment>(creation->action).token;
}

std::vector<SetupRecord> all_records(const Machine& machine) {
  std::vector<SetupRecord> records;
  const Path state = state_folder(machine);
  for (const std::string& name : state.empty() ? Strings() : machine.list(state))
    append(records, read_records(machine, state / name).value_or(std::vector<SetupRecord>()));
  return records;
}

Path later_change_file(const Machine& machine, const Path& environment) {
  return records_folder(machine, environment) / "changed-since";
}

std::optional<Path> last_set_up(const Machine& machine) {
  std::optional<SetupRecord> last;
  const std::vector<SetupRecord> records = all_records(machine);
  for (const SetupRecord& record : records) {
    const auto takes_it_along = [&](const SetupRecord& build) {
      return record.command == build.command && has(build.others, record.environment);
    };
    if (std::ranges::any_of(records, takes_it_along)) continue;
    const bool deleted_since = record.finished && record.steps.size() == 1 &&
                               record.creation() != nullptr && !still_stands(machine, record);
    if (!deleted_since && (!last || record.time >= last->time)) last = record;
  }
  return last ? std::optional(last->environment) : std::nullopt;
}

Path resolved_path(const Machine& machine, std::string_view text) {
  Path path = machine.typed_path(text);
  if (auto real = machine.real_path(path)) return *real;
  // A server's name is no folder.
  if (path.parent() == path || path.parent().text() == R"(\\)") return path;
  return (resolved_path(machine, path.parent().text()) / path.name()).normal();
}

}  // namespace gpuready
