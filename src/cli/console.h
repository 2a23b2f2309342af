#pragma once

#include "cli/options.h"
#include "render/json.h"
#include "render/text.h"

namespace gpuready {

enum ExitCode { kNoError = 0, kErrorFound = 1, kBadInput = 2, kStepFailed = 3 };

// The user's terminal. With --json, stdout carries the one object and all else goes to stderr.
class Console {
 public:
  explicit Console(const Options& options);

  // For text that is already printable.
  void print(std::string_view text) const;
  void say(std::string_view paragraph) const;
  void warn(std::string_view paragraph) const;
  void show(const Report& report) const;
  // Says that a step which takes a while has begun.
  void announce(const Step& step) const;
  // A check's name shows while it runs, and its outcome completes the line.
  void begin_check(const std::string& name) const;
  void end_check(const Check& check) const;
  // Another program's output, indented, a line at a time.
  void relay(std::string_view output);

  // On a terminal one line that changes, and elsewhere a line a minute. An empty text ends it.
  void show_progress(const std::string& text);

  enum class Consent { Given, Refused, DryRun, CannotAsk };
  Consent ask_consent() const;
  // The exit code of a command that stops for want of consent.
  int stop(Consent consent, Answer answer, int dry_run_code) const;

  // Each gives the exit code.
  int finish(const Answer& answer, int code) const;
  // For a command whose output is a document of its own.
  int finish_with(std::string_view output, int code) const;
  int fail(const Error& error, Answer answer = {}) const;

 private:
  const Options& options_;
  std::FILE* talk_;
  std::string partial_line_;
  std::optional<std::chrono::steady_clock::time_point> last_progress_;
};

}  // namespace gpuready
