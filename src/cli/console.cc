#include "cli/console.h"

#include <array>

#include "base/format.h"
#include "base/quoting.h"
#include "platform/host.h"

namespace gpuready {
namespace {

TextStyle style_for(std::FILE* stream) {
  return {platform::is_terminal(stream) && platform::variable("NO_COLOR").value_or("").empty() &&
          platform::variable("TERM") != "dumb"};
}

}  // namespace

Console::Console(const Options& options)
    : options_(options), talk_(options.json ? stderr : stdout) {}

void Console::print(std::string_view text) const { platform::write_text(talk_, text); }

void Console::say(std::string_view paragraph) const { print(paragraph_as_text(paragraph)); }

void Console::warn(std::string_view paragraph) const {
  platform::write_text(stderr, paragraph_as_text(paragraph));
}

void Console::show(const Report& report) const {
  if (!options_.json) print(report_as_text(report, style_for(talk_)));
}

void Console::announce(const Step& step) const {
  if (!step.argv.empty() || step.tree() != nullptr)
    say(std::string(before(before(step.summary, " ("), ", once ")) + " ...");
}

void Console::begin_check(const std::string& name) const { print(check_name_as_text(name)); }

void Console::end_check(const Check& check) const {
  if (check.status == Check::Status::Skipped) begin_check(check.name);
  print(check_outcome_as_text(check, style_for(talk_)));
}

void Console::relay(std::string_view output) {
  constexpr std::size_t kLongestLine = 2000;
  for (const char c : output) {
    if (c != '\n' && c != '\r') {
      if (partial_line_.size() < kLongestLine) partial_line_ += c;
    } else {
      if (!trim(partial_line_).empty()) print("    " + printable(partial_line_) + "\n");
      partial_line_.clear();
    }
  }
}

void Console::show_progress(const std::string& text) {
  const auto now = std::chrono::steady_clock::now();
  if (platform::is_terminal(talk_)) {
    print(phrase("\r{:70}\r{}", "", text.empty() ? "" : "    " + printable(text)));
  } else if (text.empty()) {
    last_progress_.reset();
  } else if (!last_progress_ || now - *last_progress_ >= std::chrono::minutes(1)) {
    print("    " + printable(text) + "\n");
    last_progress_ = now;
  }
}

Console::Consent Console::ask_consent() const {
  if (options_.dry_run) return Consent::DryRun;
  if (options_.yes) return Consent::Given;
  if (!platform::is_terminal(stdin)) return Consent::CannotAsk;
  platform::write_text(platform::is_terminal(talk_) ? talk_ : stderr, "Go ahead? [y/N] ");
  std::array<char, 64> line{};
  const bool answered = std::fgets(line.data(), line.size(), stdin) != nullptr;
  const std::string reply = lower(trim(line.data()));
  print(answered ? "" : "\n");
  return reply == "y" || reply == "yes" ? Consent::Given : Consent::Refused;
}

int Console::stop(Consent consent, Answer answer, int dry_run_code) const {
  if (consent == Consent::CannotAsk) {
    return fail(bad_input("there is no terminal to ask on, so nothing was changed",
                          "Add --yes to go ahead, or --dry-run to see only the plan.")
                    .value(),
                std::move(answer));
  }
  say(consent == Consent::DryRun ? "This was a dry run: nothing was changed." : "Left as it is.");
  return finish(answer, dry_run_code);
}

int Console::finish(const Answer& answer, int code) const {
  return finish_with(options_.json ? answer_as_json(answer) : "", code);
}

int Console::finish_with(std::string_view output, int code) const {
  platform::write_text(stdout, output);
  if (std::ferror(stdout) == 0) return code;
  platform::write_text(stderr, "gpuready: cannot write to standard output\n");
  return kStepFailed;
}

int Console::fail(const Error& error, Answer answer) const {
  platform::write_text(stderr, error_as_text(error, style_for(stderr)));
  answer.error = error;
  return finish(answer, error.kind == Error::Kind::BadInput ? kBadInput : kStepFailed);
}

}  // namespace gpuready
