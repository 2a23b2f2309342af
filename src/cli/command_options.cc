#include "cli/command_options.h"

#include <climits>

#include "analysis/resolve/manifest.h"
#include "analysis/verify/verify.h"
#include "cli/usage.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/all.h"
#include "model/catalog/codes.h"
#include "report/render/shell.h"

namespace gpuready {
namespace {

// The first framework is the one that has `build`.
const FrameworkInfo& buildable(const Catalog& catalog) {
  return all_frameworks(catalog).front()->info();
}

CLI::App& add_command(CLI::App& app, const char* name, const std::string& description,
                      const char* example) {
  return *app.add_subcommand(name, description)->footer(std::string("Example: ") + example);
}

// Adds the words that were in front of the command's name, or after "--".
template <typename Options>
void complete_options(Options& options, const ArgumentParserState& parsed) {
  static_cast<CommonCommandOptions&>(options) = parsed.common;
  if constexpr (requires { options.target; }) {
    if (!options.target) options.target = parsed.doctor.target;
  }
  if constexpr (requires { options.ignored; }) append(options.ignored, parsed.doctor.ignored);
  if constexpr (requires { options.strict; })
    options.strict = options.strict || parsed.doctor.strict;
  if constexpr (std::is_same_v<Options, RunCommandOptions>) options.program = parsed.after_dashes;
  if constexpr (std::is_same_v<Options, BuildCommandOptions>)
    options.build.bazel_arguments = parsed.after_dashes;
}

// Sets `function` as what the command runs, and returns the options for the parser to fill in.
template <typename Options>
Options& bind_command(const CLI::App& command, ArgumentParserState& parsed,
                      CommandResult (*function)(const Options&, CommandIo&)) {
  const auto options = std::make_shared<Options>();
  parsed.commands[command.get_name()] = [options, function, &parsed](CommandIo& session) {
    complete_options(*options, parsed);
    return function(*options, session);
  };
  return *options;
}

CLI::Option* add_text(CLI::App& command, const char* name, const char* kind,
                      std::optional<std::string>& value, const std::string& description) {
  return command
      .add_option_function<std::string>(
          name, [&](const std::string& text) { value = text; }, description)
      ->type_name(kind);
}

void add_framework(const Catalog& catalog, CLI::App& command, CommonCommandOptions& options) {
  const bool chooses = has(Strings{"setup", "resolve"}, command.get_name());
  CLI::Option* option =
      command.add_option("--framework", options.framework,
                         chooses ? "The framework, if SPEC names none"
                                 : "Only this framework or GPU package; the default is all");
  Strings names;
  for (const Framework* each : all_frameworks(catalog)) {
    if (!chooses || each->info().trains) names.push_back(each->info().name);
  }
  // The other commands look at one environment, and so can take the name of any package there.
  if (chooses) {
    option->check(CLI::IsMember(names));
  } else {
    option->type_name("NAME");
    if (has(Strings{"list", "explain"}, command.get_name()))
      option->check(CLI::IsMember(names).description(""));
  }
  option->transform([&catalog](const std::string& typed) {
    const Framework* known = framework_called(all_frameworks(catalog), typed);
    return known == nullptr ? lower(typed) : known->info().name;
  });
}

void add_json_and_timeout(CLI::App& command, CommonCommandOptions& options) {
  command.add_flag("--json", options.json, "Print one JSON object");
  command
      .add_option("--timeout", options.timeout_seconds,
                  command.get_name() == "verify"
                      ? "How long each check may take (default 1 to 10 minutes)"
                      : "How long to wait for the driver or Python (default 15)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.1, 3600.0).description(""));
}

void add_common(const Catalog& catalog, CLI::App& command, CommonCommandOptions& options) {
  add_text(command, "--python", "PATH", options.python,
           command.get_name() == "setup" ? "The interpreter to make the venv from"
                                         : "An interpreter, or an environment's folder");
  const std::string& name = command.get_name();
  CLI::Option* verbose = command.add_flag(
      "-v,--verbose", options.verbose,
      std::string(name == "verify"  ? "Show all that each check printed"
                  : name == "build" ? "Show the build's variables too"
                                    : "Show each library, and why it is the one that loads"));
  if (has(Strings{"undo", "resolve", "run", "env"}, name))
    verbose->group("");  // hidden: it shows nothing more here
  if (name != "undo" && name != "build" && name != "add") add_framework(catalog, command, options);
  add_json_and_timeout(command, options);
}

void add_consent(CLI::App& command, CommonCommandOptions& options) {
  command.add_flag("-y,--yes", options.yes, "Go ahead without asking");
  command.add_flag("--dry-run", options.dry_run, "Show the plan and change nothing");
}

void add_ignore(const Catalog& catalog, CLI::App& command, Strings& ignored) {
  const auto is_code = [&](const std::string& code) {
    return find_code(catalog, code) != nullptr ? std::string() : "there is no code " + code;
  };
  command.add_option("--ignore", ignored, "Leave out findings of this code; may be repeated")
      ->type_name("CODE")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(is_code);
}

void add_strictness(const Catalog& catalog, CLI::App& command, bool& strict, Strings& ignored) {
  command.add_flag("--strict", strict, "Exit 1 on a warning or an unknown verdict too");
  add_ignore(catalog, command, ignored);
}

void add_subject_options(CLI::App& command, KernelProcessOrMachineOptions& options) {
  CLI::Option* kernel = add_text(command, "--kernel", "NAME", options.kernel,
                                 "Check this Jupyter kernel, with its variables");
  CLI::Option* pid = command.add_option("--pid", options.pid, "Check this running Python")
                         ->type_name("N")
                         ->check(CLI::Range(1, INT_MAX).description(""))
                         ->excludes(kernel);
  // For the Python package.
  command.add_flag("--in-notebook", options.in_notebook)->needs(pid)->group("");
  add_text(command, "--target", "gpu=A100,driver=550", options.target,
           "Check for another machine, with no GPU here");
}

void add_package_options(const Catalog& catalog, CLI::App& command,
                         ReleaseSelectionOptions& options) {
  command
      .add_option("-r,--requirement", options.requirement_files,
                  "Take the packages in this file too; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add_text(command, "--target", "gpu=A100,driver=550", options.target,
           "Choose for another machine");
  Strings builders;
  for (const CatalogRow& row : catalog["extensions"]["builder"])
    builders.push_back(row.text("name"));
  command
      .add_option("--builds-from", options.builds_from,
                  "Allow this third party's builds of extensions")
      ->check(CLI::IsMember(builders));
}

void add_release_options(const Catalog& catalog, CLI::App& command,
                         ReleaseSelectionOptions& options) {
  command
      .add_option("SPEC", options.spec,
                  "For example jax, torch 2.6 torchvision, \"tensorflow<2.11\" or vllm; the newest "
                  "that fits is "
                  "taken. A project's folder or file may come first")
      ->type_name("");
  add_package_options(catalog, command, options);
  command.add_option("--extra", options.extras, "Also install this extra of the project")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->delimiter(',');
  command
      .add_option("--group", options.groups, "Also install this dependency group of the project")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->delimiter(',');
  add_text(command, "--python-version", "X.Y", options.python_version, "Choose for this Python");
  add_text(command, "--cuda", "X.Y", options.cuda, "Choose for this CUDA");
  command.add_flag("--newest-dependencies", options.newest_dependencies,
                   "Allow dependencies that are newer than those tested, or than the project");
}

void add_doctor_options(const Catalog& catalog, CLI::App& command, DoctorCommandOptions& options) {
  add_subject_options(command, options);
  add_strictness(catalog, command, options.strict, options.ignored);
  add_text(command, "--from", "FILE", options.from, "Replay a report")
      ->excludes("--kernel", "--pid", "--target");
}

void add_fix(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& fix = add_command(app, "fix", "Repair what doctor found", "gpuready fix --dry-run");
  auto& options = bind_command(fix, parsed, fix_command);
  add_text(fix, "PATH", "", options.program, "Repair for this script, notebook or project");
  add_consent(fix, parsed.common);
  fix.add_flag("--edit-manifest", options.edit_manifest,
               "In a uv, Poetry or pixi project, have that tool record the repair too");
  fix.add_flag("--warnings", options.warnings, "Repair warnings too");
  fix.add_flag("--change-release", options.change_release,
               "Allow another release, if this one cannot work");
  add_text(fix, "--target", "gpu=A100,driver=550", options.target,
           "Repair for another machine, with no GPU here");
  add_strictness(parsed.catalog, fix, options.strict, options.ignored);
  add_common(parsed.catalog, fix, parsed.common);
}

void add_undo(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& undo = add_command(app, "undo", "Undo the last change, or a half-finished one",
                               "gpuready undo --list");
  auto& options = bind_command(undo, parsed, undo_command);
  add_consent(undo, parsed.common);
  CLI::Option* all = undo.add_flag("--all", options.all, "Undo every change");
  undo.add_flag("--list", options.list, "Show the changes that can be undone")->excludes(all);
  undo.add_option("--source", options.source, "Undo a build of this source")->type_name("DIR");
  add_common(parsed.catalog, undo, parsed.common);
}

CommandResult run_tables(const TablesCommandOptions& options, CommandIo& session) {
  return tables_command(options, session, all_frameworks);
}

void add_tables(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& tables =
      add_command(app, "tables", "Show how old the tables of releases are, or take newer ones",
                  "gpuready tables --use tables.toml");
  auto& options = bind_command(tables, parsed, run_tables);
  CLI::Option* use = add_text(tables, "--use", "FILE", options.use,
                              "A tables file, or a wheel or package that holds one");
  tables.add_flag("--reset", options.reset, "Go back to gpuready's own tables")->excludes(use);
  add_consent(tables, parsed.common);
  tables.add_flag("--json", parsed.common.json, "Print one JSON object");
}

void add_resolve(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& resolve =
      add_command(app, "resolve", "Say which Python, CUDA, cuDNN and driver go with a release",
                  "gpuready resolve torch --format requirements");
  auto& options = bind_command(resolve, parsed, resolve_command);
  add_release_options(parsed.catalog, resolve, options);
  resolve.add_option("--os", options.os, "The default is this machine's")
      ->check(CLI::IsMember({"linux", "wsl2", "windows"}));
  Strings formats = kManifestFormats;
  formats.emplace_back("dockerfile");
  resolve.add_option("--format", options.format, "Print a file that installs it")
      ->check(CLI::IsMember(formats));
  add_common(parsed.catalog, resolve, parsed.common);
}

void add_setup(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& setup = add_command(app, "setup", "Make an environment in which packages use the GPU",
                                "gpuready setup torch --env ~/gpu");
  auto& options = bind_command(setup, parsed, setup_command);
  setup
      .add_option("--env", options.environment,
                  "A new folder, an environment, or a conda environment's name (default .venv)")
      ->type_name("DIR");
  add_release_options(parsed.catalog, setup, options);
  setup.add_option("--with", options.way, "The default is the best tool that is installed")
      ->check(CLI::IsMember({"uv", "pip", "conda", "system"}));
  add_text(setup, "--kernel", "NAME", options.kernel, "Register it as a Jupyter kernel");
  add_text(setup, "--wheel", "FILE", options.wheel, "Install this build of the framework");
  add_text(setup, "--cudnn", "FILE", options.cudnn, "Use this cuDNN archive (.tgz, .tar.xz, .zip)");
  add_text(setup, "--deb", "FILE", options.deb, "For --with system: NVIDIA's local installer");
  add_text(setup, "--find-links", "DIR", options.find_links,
           "Take every wheel from this folder, with no network");
  setup.add_flag("--no-verify", options.no_verify, "Stop once the framework lists the GPU");
  setup.add_flag("--upgrade", options.upgrade,
                 "Move an environment to the newest versions that fit");
  setup.add_flag("--change-release", options.change_release,
                 "Let the installed framework change, if the packages need that");
  CLI::Option* wsl = setup.add_flag(
      "--wsl", options.wsl,
      "On Windows: get WSL 2 ready, and set up there, by default in its home folder");
  setup.add_option("--distribution", options.distribution, "Which WSL distribution to use")
      ->type_name("NAME")
      ->needs(wsl);
  add_consent(setup, parsed.common);
  add_common(parsed.catalog, setup, parsed.common);
}

void add_add(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& add = add_command(app, "add", "Install more packages, and keep the GPU working",
                              "gpuready add torchvision");
  auto& options = bind_command(add, parsed, add_packages_command);
  add.add_option("REQUIREMENT", options.spec, "For example timm, or \"transformers<5\"")
      ->type_name("");
  add_package_options(parsed.catalog, add, options);
  add.add_flag("--change-release", options.change_release,
               "Let the installed framework change, if the packages need that");
  add.add_flag("--no-verify", options.no_verify, "Stop once the packages import");
  add_consent(add, parsed.common);
  add_common(parsed.catalog, add, parsed.common);
}

void add_build(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& build = add_command(
      app, "build", format_text("Build a wheel from {}'s source", buildable(parsed.catalog).title),
      "gpuready build --check v2.16.1");
  auto& options = bind_command(build, parsed, build_command);
  BuildFromSourceSettings& settings = options.build;
  const auto add = [&](const char* name, const char* kind, auto& value, const char* description) {
    return build.add_option(name, value, description)->type_name(kind);
  };
  add("SOURCE", "", options.source,
      "A checkout, a release such as v2.16.1, or a recipe; arguments after -- go to Bazel")
      ->required();
  build.add_flag("--check", options.check, "Only say what would stop the build");
  add_text(build, "--out", "DIR", options.out,
           format_text("For the wheel, its recipe and the log (default {}-wheel)",
                       buildable(parsed.catalog).short_name));
  add_text(build, "--install", "PYTHON", options.install,
           "Install the wheel there, and run doctor");
  add("--cuda", "DIR|VERSION", settings.cuda, "Build against this CUDA");
  add("--cudnn", "FILE|DIR", settings.cudnn, "Build against this cuDNN, an archive or a folder");
  add("--toolchain", "DIR", settings.toolchain, "Install missing tools there with conda");
  add("--capabilities", "8.6,8.9", settings.capabilities,
      "Compute capabilities; the default is those of this machine's GPUs");
  add("--compiler", "", settings.compiler, "The CUDA compiler; the default is one that works")
      ->check(CLI::IsMember({"nvcc", "clang"}));
  add("--host-compiler", "PATH", settings.host_compiler, "This GCC, Clang or cl.exe");
  add("--bazel", "PATH", settings.bazel, "This Bazel or Bazelisk");
  build.add_flag("--native", settings.native, "Use every instruction of this processor");
  build.add_flag("--tensorrt", settings.tensorrt, "Build with TensorRT");
  add("--config", "NAME", settings.configs, "A Bazel config, such as v1; may be repeated")
      ->allow_extra_args(false);
  add("--jobs", "N", options.jobs, "Parallel jobs; the default fits the memory")
      ->check(CLI::Range(1, 100000).description(""));
  add_ignore(parsed.catalog, build, options.ignored);
  add_consent(build, parsed.common);
  add_common(parsed.catalog, build, parsed.common);
}

void add_verify(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& verify = add_command(app, "verify", "Test the GPU by running on it, layer by layer",
                                 "gpuready verify --only cudnn");
  auto& options = bind_command(verify, parsed, verify_command);
  Strings names;
  for (const Framework* each : all_frameworks(parsed.catalog)) {
    for (const std::string& name : verify_check_names(*each)) add_once(names, name);
  }
  verify.add_option("--only", options.only, "Run just this check; may be repeated")
      ->type_name("NAME")
      ->delimiter(',')
      ->check(CLI::IsMember(names));
  verify.add_option("--gpu", options.gpu, "Use just this GPU, numbered from 0")
      ->type_name("N")
      ->check(CLI::Range(0, 255).description(""));
  add_common(parsed.catalog, verify, parsed.common);
}

void add_run(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& run = add_command(
      app, "run", "Run the command after -- with the right variables, changing nothing on disk",
      "gpuready run -- python train.py");
  auto& options = bind_command(run, parsed, run_command);
  run.add_flag("--explain", options.explain, "If it fails or falls back to the CPU, say why");
  add_common(parsed.catalog, run, parsed.common);
}

void add_env(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& env = add_command(app, "env", "Print the right variables, for a shell to set",
                              "eval \"$(gpuready env --shell bash)\"");
  auto& options = bind_command(env, parsed, env_command);
  env.add_option("--shell", options.shell, "The default is your login shell")
      ->check(CLI::IsMember(kShells));
  add_common(parsed.catalog, env, parsed.common);
}

void add_report(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& report = add_command(app, "report", "Record this machine for a bug report, redacted",
                                 "gpuready report > gpuready.json");
  auto& options = bind_command(report, parsed, report_command);
  add_subject_options(report, options);
  report.add_flag("--markdown", options.markdown, "Print a summary to paste instead");
  add_common(parsed.catalog, report, parsed.common);
}

void add_diff(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& diff = add_command(app, "diff", "Say which difference between reports matters",
                               "gpuready diff last-week.json");
  auto& options = bind_command(diff, parsed, diff_command);
  diff.add_option("REPORT", options.files,
                  "Files or a folder; a single report is compared with this machine")
      ->type_name("")
      ->required();
  add_text(diff, "--python", "PATH", parsed.common.python,
           "This machine's interpreter or environment");
  diff.add_flag("-v,--verbose", parsed.common.verbose, "Show every difference");
  add_json_and_timeout(diff, parsed.common);
}

void add_list(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& list =
      add_command(app, "list", "Check every environment and Jupyter kernel", "gpuready list ~");
  auto& options = bind_command(list, parsed, list_command);
  list.add_option("DIR", options.folders, "More folders to search")->type_name("");
  add_framework(parsed.catalog, list, parsed.common);
  add_json_and_timeout(list, parsed.common);
}

void add_explain(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& explain = add_command(app, "explain", "Say which line of a log matters",
                                  "python train.py 2>&1 | gpuready explain");
  auto& options = bind_command(explain, parsed, explain_command);
  CLI::Option* log =
      explain
          .add_option("FILE", options.log, "A log or a notebook; - or nothing for standard input")
          ->type_name("");
  add_text(explain, "--code", "CODE", options.code, "Describe a finding code")->excludes(log);
  CLI::Option* here =
      explain.add_flag("--here", options.here, "The log is from this machine: look at that too");
  add_text(explain, "--python", "PATH", parsed.common.python,
           "The interpreter or environment, for --here")
      ->needs(here);
  add_framework(parsed.catalog, explain, parsed.common);
  explain.add_flag("--json", parsed.common.json, "Print one JSON object");
}

CommandResult completions_command(const EnvAndCompletionsCommandOptions& options,
                                  CommandIo& /*session*/) {
  const std::string script(options.shell == "bash"   ? embedded::completions_bash()
                           : options.shell == "zsh"  ? embedded::completions_zsh()
                           : options.shell == "fish" ? embedded::completions_fish()
                                                     : embedded::completions_powershell());
  if (!options.json) return {.document = script};
  return {.report = Report{.facts = {{"script", script}}}};
}

void add_completions(CLI::App& app, ArgumentParserState& parsed) {
  CLI::App& completions =
      add_command(app, "completions", "Print a shell's script for tab completion",
                  "source <(gpuready completions bash)");
  auto& options = bind_command(completions, parsed, completions_command);
  completions.add_option("SHELL", options.shell, "For this shell")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish", "powershell"}));
  completions.add_flag("--json", parsed.common.json, "Print one JSON object");
}

}  // namespace

void describe_leading_options(CLI::App& app, ArgumentParserState& parsed) {
  add_common(parsed.catalog, app, parsed.common);
  add_doctor_options(parsed.catalog, app, parsed.doctor);
}

void describe_doctor(CLI::App& app, ArgumentParserState& parsed) {
  DoctorCommandOptions& options = parsed.doctor;
  parsed.commands["doctor"] = [&parsed](CommandIo& session) {
    static_cast<CommonCommandOptions&>(parsed.doctor) = parsed.common;
    return doctor_command(parsed.doctor, session);
  };
  CLI::App& doctor = add_command(
      app, "doctor", "Say whether each framework will use the GPU, and if not, why (the default)",
      "gpuready doctor --python ~/venv");
  add_doctor_options(parsed.catalog, doctor, options);
  CLI::Option* root = add_text(doctor, "--root", "DIR", options.root,
                               "Check this unpacked image, sandbox or chroot from outside")
                          ->excludes("--from", "--kernel", "--pid");
  add_text(doctor, "--env-file", "FILE", options.env_file, "The variables inside that root")
      ->needs(root);
  doctor
      .add_option(
          "PATH", options.files,
          "A script, notebook or project; or Dockerfiles, Compose files and devcontainer.json")
      ->type_name("")
      ->excludes("--from", "--kernel", "--pid", "--root");
  doctor.add_option("--build-arg", options.build_arguments, "A Dockerfile's ARG; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->needs("PATH");
  doctor
      .add_flag("--online", options.online,
                "Ask your index and Git hosts what an image's installs bring")
      ->needs("PATH");
  add_common(parsed.catalog, doctor, parsed.common);
}

void describe_other_commands(CLI::App& app, ArgumentParserState& parsed) {
  for (const auto add :
       {add_fix, add_undo, add_resolve, add_setup, add_add, add_build, add_verify, add_run, add_env,
        add_report, add_diff, add_list, add_explain, add_tables, add_completions})
    add(app, parsed);
}

}  // namespace gpuready
