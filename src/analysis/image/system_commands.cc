// What the commands of a RUN do to the system: its packages, its links, and which Python is which.
#include "analysis/image/run_commands.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/repositories.h"

namespace gpuready {
namespace {

// `cuda` and `cuda-12-1` bring the driver along with the toolkit.
bool brings_driver(const Catalog& catalog, const std::string& name) {
  std::string_view rest = name;
  const bool is_whole = (consume(rest, "cuda-runtime") || consume(rest, "cuda")) &&
                        rest.find_first_not_of("-.0123456789") == std::string_view::npos;
  return is_whole || is_driver_package(catalog, name);
}

void read_system_packages(const ImageCommand& command) {
  DockerStage& stage = command.stage;
  const auto install = std::ranges::find(command.words, "install");
  for (const std::string& word : std::span(install, command.words.end())) {
    const std::string name(before(word, "="));
    if (brings_driver(command.tree.catalog(), name) && !command.is_conditional)
      stage.drivers.push_back({as_written(name), command.place_of(word)});
    // Without such an ending apt takes the name for a pattern, which may match some other package.
    const bool is_absent = name.starts_with("python3.") &&
                           (name.ends_with("-dev") || name.ends_with("-venv")) &&
                           !stage.base.pythons_of_apt.empty() && python_named_in(name).known() &&
                           !has(stage.base.pythons_of_apt, python_named_in(name).text());
    if (is_absent && !stage.may_have_other_apt_sources && !command.is_conditional &&
        !command.failure_is_caught)
      stage.absent_python = TextWithFileLocation{name, command.place_of(word)};
    if (name == "python3-pip" && !stage.base.has_python)
      stage.environments[ImageEnvironments::kSystem].is_managed =
          stage.base.is_managed && !stage.allows_breaking;
    if (contains(name, "cuda") || is_computed(name)) stage.may_have_compiler = true;
    if (contains(name, "cuda") || is_computed(name) || contains(name, "cudnn") ||
        (name.starts_with("libcu") && !name.starts_with("libcurl") && !name.starts_with("libcups")))
      stage.may_have_cuda = true;
  }
}

void read_links(const ImageCommand& command, const std::string& program, const std::string& line) {
  DockerStage& stage = command.stage;
  if (program == "ln" && contains(line, "stubs") &&
      command.words.back().ends_with("libcuda.so.1")) {
    stage.stub_link = TextWithFileLocation{
        (command.folder() / command.words.back()).parent().text(), command.place_of(program)};
  } else if ((program == "rm" || program == "unlink") &&
             (contains(line, "libcuda.so") || contains(line, "stubs"))) {
    stage.stub_link.reset();
  } else if ((program == "ln" && contains(line, "nvidia")) || contains(line, "ld.so.conf")) {
    stage.is_repaired = true;
    stage.lists_stubs = stage.lists_stubs || contains(line, "stubs");
  }
}

// Only the project's own file can show that it starts no installer.
void read_other_program(const ImageCommand& command, const std::string& file_name) {
  const auto file = command.file_at(file_name);
  const std::string text = file ? command.text_of(*file).value_or("") : "";
  const Strings all = words(text, " \t\r\n\"',()[]");
  if ((!file && file_name.ends_with(".py")) ||
      ((has(all, "pip") || has(all, "pip3") || has(all, "uv")) &&
       (has(all, "install") || has(all, "sync"))))
    command.note_unread(format_text("runs {}, which may install packages", file_name));
}

void redirect_python(const ImageCommand& command, const std::string& link,
                     const std::string& target) {
  const std::string name = Path(link).name();
  if (!has(Strings{"python", "python3", "pip", "pip3"}, name)) return;
  command.stage.environments.redirect(name, command.environment_of(target));
}

void make_environment(const ImageCommand& command, const std::string& folder,
                      const Version& python) {
  ImageEnvironments& all = command.stage.environments;
  ImageEnvironment made{python};
  const ImageEnvironment& outer = all[command.environment_of("python3")];
  if (has(command.words, "--system-site-packages")) made.installs = outer.installs;
  all[ImageEnvironments::key_of(command.folder() / folder)] = std::move(made);
}

// The first word from there on that is no option, and no value of one.
std::string first_operand(const Strings& words, std::size_t from) {
  const Strings operands = operands_of(words, from, {"-p", "--python", "--prompt"});
  return operands.empty() ? "" : operands[0];
}

}  // namespace

bool read_python_choice(const ImageCommand& command) {
  const Strings& words = command.words;
  const std::string program = Path(words[0]).name();
  ImageEnvironments& all = command.stage.environments;
  const std::string chosen = option_value(words, {"-p", "--python"});
  const auto python_of = [&](const std::string& name) {
    return python_named_in(Path(name).name()).known() ? python_named_in(Path(name).name())
                                                      : all[command.environment_of(name)].python;
  };
  const std::string module = program.starts_with("python") ? option_value(words, {"-m"}) : "";
  if (module == "venv" || module == "virtualenv") {
    make_environment(command, first_operand(words, 3),
                     python_of(chosen.empty() ? words[0] : chosen));
  } else if (program == "virtualenv") {
    make_environment(command, first_operand(words, 1),
                     python_of(chosen.empty() ? "python3" : chosen));
  } else if (program == "uv" && has(words, "venv")) {
    const std::string folder = first_operand(words, 2);
    make_environment(command, folder.empty() ? ".venv" : folder, python_for_uv(command));
  } else if (program == "uv" && has(words, "python") && has(words, "install")) {
    command.stage.python_of_uv = python_named_in(join(words, " "));
  } else if (program == "pyenv" && has(words, "global")) {
    all["pyenv"].python = python_named_in(words.back());
    all.redirect("python3", "pyenv");
  } else if (program == "ln" && words.size() > 2) {
    redirect_python(command, words.back(), words[words.size() - 2]);
    return false;
  } else if (program.ends_with("alternatives") && words.size() > 3) {
    redirect_python(command, words[2],
                    words[1] == "--set" || words.size() == 4 ? words[3] : words[4]);
  } else if (module == "ensurepip" ||
             (program.starts_with("python") &&
              contains(words.size() > 1 ? join(words, " ") : command.stage.last_download,
                       "get-pip"))) {
    for (const char* name : {"pip", "pip3"}) redirect_python(command, name, words[0]);
  } else if (program == "make" && contains(command.folder().name(), "Python-")) {
    all.redirect("python3",
                 all.key_for("python" + python_named_in(command.folder().name()).text(), ""));
  } else {
    return false;
  }
  return true;
}

Version python_for_uv(const ImageCommand& command) {
  std::string chosen = option_value(command.words, {"-p", "--python"});
  if (chosen.empty()) chosen = command.variable("UV_PYTHON");
  if (const auto file = chosen.empty() ? command.readable_file(".python-version") : std::nullopt)
    chosen = file->text.value_or("");
  if (chosen.empty() && command.stage.is_edited(".python-version")) return {};
  if (python_named_in(chosen).known()) return python_named_in(chosen);
  if (chosen.empty() && command.stage.python_of_uv.known()) return command.stage.python_of_uv;
  return command.stage.environments[command.environment_of(chosen.empty() ? "python3" : chosen)]
      .python;
}

void read_system_command(const ImageCommand& command, const ShellCommand& written) {
  DockerStage& stage = command.stage;
  const Strings& words = command.words;
  const std::string program = Path(words[0]).name();
  const std::string line = join(words, " ") + " " + join(written.redirections, " ");
  if (has(Strings{"apt", "apt-get", "dnf", "yum", "microdnf", "zypper"}, program))
    return read_system_packages(command);
  if (program.ends_with("-repository") || program == "dpkg" || contains(line, "/etc/apt"))
    stage.may_have_other_apt_sources = true;
  if (program == "curl" || program == "wget") stage.last_download = line;
  if (program == "git") read_git_command(command);
  if (program == "ubuntu-drivers") stage.drivers.push_back({"a driver", command.place_of(program)});
  if (program == "gpuready" && has(words, "fix")) stage.is_repaired = true;
  if (program == "gpuready" && (has(words, "setup") || has(words, "add")))
    command.note_unread("runs gpuready " + words[1]);
  if (contains(line, "EXTERNALLY-MANAGED")) stage.allows_breaking = true;
  if (contains(line, "activate ") && contains(line, "rc"))
    stage.login_environment = before(after(line, "activate "), " ");
  if (contains(lower(line), "cudnn")) stage.may_have_cuda = stage.may_have_compiler = true;
  read_links(command, program, line);
  read_written_files(command, written);
  const std::string* script =
      first_where(words, [](const std::string& each) { return each.ends_with(".py"); });
  if (program == "make") read_other_program(command, "Makefile");
  if (program.starts_with("python") && script != nullptr && !has(words, "-m") &&
      Path(*script).name() != "setup.py")
    read_other_program(command, *script);
  if (program == "pipx" && (has(words, "inject") || has(words, ".")))
    command.note_unread("installs with pipx");
  if (has(Strings{"pixi", "mim", "conda-lock", "hatch", "rye"}, program) &&
      (has(words, "install") || has(words, "sync")))
    command.note_unread("installs with " + program);
}

}  // namespace gpuready
