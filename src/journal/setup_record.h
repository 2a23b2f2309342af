// What one run of `setup` or `build` did outside an environment, which includes making it. It is
// kept in the user's state folder. docs/setup.md describes the format.
#pragma once

#include "journal/step.h"
#include "machine/machine.h"
#include "platform/process.h"

namespace gpuready {

struct NewEnvironment {
  std::string token;  // also in the environment, which tells it from a later one at the same path
  bool is_conda = false;
  Strings top_names;  // once it is made
};

// One command that root runs.
struct RootChange {
  Strings packages;                // that it adds
  std::vector<EntryChange> files;  // that it may write
};

// A program that writes over files of the user's.
struct Rewrite {
  std::vector<EntryChange> files;
};

struct OutsideStep {
  std::string summary;
  std::variant<EntryChange, NewEnvironment, RootChange, Rewrite> action;
  std::vector<Command> commands;  // never stored
  bool may_fail = false;          // never stored
  Paths folders;                  // made on the way, outermost first
  bool done = false;

  Step shown() const;
};

using OutsideSteps = std::vector<OutsideStep>;

struct SetupRecord {
  int number = 0;
  Path environment;  // or a build's source
  std::string time;
  int first_run = 0;  // in the environment's own journal
  bool finished = false;
  OutsideSteps steps;
  std::optional<Strings> contents;  // fingerprints of what it put into an environment that it made
  std::string command = "setup";
  Paths others;  // environments that the same run changed

  const OutsideStep* creation() const;
};

std::string record_to_json(const SetupRecord& record);
Result<SetupRecord> record_from_json(std::string_view text);

// Holds a folder of records for each environment. Empty where the user has no home.
Path state_folder(const Machine& machine);
Path records_folder(const Machine& machine, const Path& environment);
// Oldest first.
Result<std::vector<SetupRecord>> read_records(const Machine& machine, const Path& folder);

Path token_file(const Path& environment);
// Whether what is at the record's path is the environment that it made.
bool still_stands(const Machine& machine, const SetupRecord& record);
// Of every environment, but for those that cannot be read.
std::vector<SetupRecord> all_records(const Machine& machine);
// Names the environment that `fix` has changed since this one was set up.
Path later_change_file(const Machine& machine, const Path& environment);
// The environment of the newest setup that has something to take back.
std::optional<Path> last_set_up(const Machine& machine);

// Absolute, with the links in whatever part of it exists resolved.
Path resolved_path(const Machine& machine, std::string_view text);

}  // namespace gpuready
