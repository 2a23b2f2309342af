#include "base/format.h"
#include "cli/commands.h"
#include "explain/explain.h"
#include "knowledge/codes.h"
#include "platform/input.h"

namespace gpuready {
namespace {

int show_code(const std::string& code, Console& console) {
  const CodePage* page = find_code(lower(code));
  if (page == nullptr) {
    Strings codes;
    for (const CodePage& each : all_codes()) codes.push_back(each.code);
    return console.fail(
        bad_input(phrase("there is no code {}", code), "The codes are: " + join(codes, ", "))
            .value());
  }
  std::string remedy = page->remedy;
  if (!page->remedy_in_wsl.empty()) remedy += "\n\nIn WSL: " + page->remedy_in_wsl;
  if (!page->remedy_on_windows.empty()) remedy += "\n\nOn Windows: " + page->remedy_on_windows;
  console.say(phrase("{}\n\n{}\n\n{}", page->code, page->meaning, remedy));
  const Finding finding{
      .code = page->code, .severity = Severity::Note, .summary = page->meaning, .remedy = remedy};
  return console.finish(
      {.report = Report{.headline = page->meaning, .certain = false, .findings = {finding}}},
      kNoError);
}

}  // namespace

int explain_command(const Options& options, Console& console) {
  if (options.code) return show_code(*options.code, console);
  const PathFlavour flavour = platform::path_flavour();
  const bool on_windows = flavour == PathFlavour::Windows;
  const bool from_stdin = options.log == "-";
  auto input = from_stdin ? platform::InputStream::standard()
                          : platform::InputStream::open(Path(options.log, flavour));
  if (!input) return console.fail(input.error());
  if (from_stdin && platform::is_terminal(stdin))
    console.warn(phrase("Paste the log here, then press Enter and {}.",
                        on_windows ? "Ctrl-Z and Enter" : "Ctrl-D"));
  const auto report = explain_log([&] { return input->read(); },
                                  from_stdin ? "the input" : options.log, on_windows);
  if (!report) return console.fail(report.error());
  console.show(*report);
  return console.finish({.report = *report}, report->has_error() ? kErrorFound : kNoError);
}

}  // namespace gpuready
