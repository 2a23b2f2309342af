#include <exception>
#include <map>

#include "base/lists.h"
#include "cli/commands.h"
#include "verify/native_checks.h"

namespace gpuready {
namespace {

int completions_command(const Options& options, Console& console) {
  const std::string script(options.shell == "bash"   ? embedded::completions_bash()
                           : options.shell == "zsh"  ? embedded::completions_zsh()
                           : options.shell == "fish" ? embedded::completions_fish()
                                                     : embedded::completions_powershell());
  if (!options.json) return console.finish_with(script, kNoError);
  return console.finish({.report = Report{.facts = {{"script", script}}}}, kNoError);
}

// For those scripts. The word being typed comes after "=", since a shell may drop an empty one.
int complete(Strings words) {
  words.back().erase(0, 1);
  const Strings offers = completions_for(describe_usage(), words);
  for (const std::string& offer : offers) platform::write_text(stdout, offer + "\n");
  return offers.empty() ? 1 : 0;
}

int dispatch(const Strings& arguments) {
  if (arguments.size() > 1 && arguments[0] == "--complete")
    return complete({arguments.begin() + 1, arguments.end()});
  if (arguments == Strings{"--man-page"}) {
    platform::write_text(stdout, man_page(describe_usage(), GPUREADY_VERSION));
    return kNoError;
  }
  if (arguments.size() == 3 && arguments[0] == kDriverProbeArgument) {
    probe_driver(arguments[1], arguments[2]);
    std::_Exit(0);  // the driver's own teardown is slow, and can hang
  }
  if (!arguments.empty() && arguments[0] == kNativeCheckArgument) {
    run_native_check(arguments);
    std::_Exit(0);
  }
  const Result<Options> parsed = parse_options(arguments);
  const Options options = parsed.value_or(Options{.json = has(arguments, "--json")});
  Console console(options);
  if (!parsed) return console.fail(parsed.error());
  if (!options.help.empty()) {
    console.print(options.help);
    return console.finish({}, kNoError);
  }
  const std::map<std::string, int (*)(const Options&, Console&)> commands = {
      {"build", build_command},     {"completions", completions_command},
      {"list", list_command},       {"report", report_command},
      {"doctor", doctor_command},   {"explain", explain_command},
      {"fix", fix_command},         {"undo", undo_command},
      {"run", run_command},         {"env", env_command},
      {"resolve", resolve_command}, {"setup", setup_command},
      {"verify", verify_command}};
  try {
    return commands.at(options.command)(options, console);
  } catch (const std::exception& fault) {
    return console.fail(step_failed(std::string("internal error: ") + fault.what(),
                                    "This is a bug in gpuready. Please report it.")
                            .value());
  }
}

}  // namespace
}  // namespace gpuready

int main(int argc, char** argv) {
  return gpuready::dispatch(gpuready::platform::start_up(argc, argv));
}
