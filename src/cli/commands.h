// Each command gives its exit code.
#pragma once

#include "apply/setup_journal.h"
#include "apply/workplace.h"
#include "cli/console.h"
#include "machine/live_machine.h"
#include "python/python.h"

namespace gpuready {

int build_command(const Options& options, Console& console);
int doctor_command(const Options& options, Console& console);
int explain_command(const Options& options, Console& console);
int list_command(const Options& options, Console& console);
int report_command(const Options& options, Console& console);
int fix_command(const Options& options, Console& console);
int resolve_command(const Options& options, Console& console);
int setup_command(const Options& options, Console& console);
int verify_command(const Options& options, Console& console);
int undo_command(const Options& options, Console& console);
int run_command(const Options& options, Console& console);
int env_command(const Options& options, Console& console);

// Runs the checks, showing each, and puts them and their report into the answer.
Result<> verify_into(Answer& answer, const Options& options, const Console& console);

std::chrono::milliseconds time_limit(const Options& options);
std::unique_ptr<Machine> look_at_machine(const Options& options, VariableChanges variables = {});
// As find_python, but having none is an error.
Result<Python> require_python(const Machine& machine, const Options& options);
// These two hold references to their arguments.
Workplace workplace_for(const Python& python, const Options& options, Console& console);
Result<SetupJournal> open_setup_journal(const Path& environment, const Options& options,
                                        Console& console);

int exit_code_for(const Report& report, const Options& options);

// Says so, where the file is large.
void announce_reading(const Console& console, const Machine& machine, const Path& file);

// For the end of an error, after something was changed.
std::string ways_on(const std::string& retry, const std::string& undo);

}  // namespace gpuready
