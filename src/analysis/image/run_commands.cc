#include "analysis/image/run_commands.h"

#include "analysis/project/extension_tables.h"
#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

ShellVariables variables_in(const DockerStage& stage) {
  ShellVariables variables([&stage](const std::string& name) -> std::optional<std::string> {
    const auto found = stage.values.find(name);
    if (found == stage.values.end()) return name == "HOME" ? std::optional("/root") : std::nullopt;
    return contains(found->second, "${") && !name.ends_with("PATH") ? expansion_of(name)
                                                                    : found->second;
  });
  variables.export_value("PWD", stage.folder.text(), "");
  variables.export_value("@", "", "");
  return variables;
}

class RunScriptWalk final : public ShellWalk {
 public:
  RunScriptWalk(const ProjectFileReader& tree, DockerStage& stage)
      : ShellWalk(variables_in(stage)), tree_(tree), stage_(stage) {}

  void read(const Path& file, int first_line, const std::string& script) {
    script_ = {file, first_line, script};
    if (!stage_.shell_environment.empty()) activate("/envs/" + stage_.shell_environment, "");
    if (stage_.shell_exits_on_failure || has_exit_option_in_first_line()) set_exits_on_failure();
    run(parse_shell_script(script), places());
  }

 private:
  struct ScriptText {
    Path file;
    int first_line = 1;
    std::string text;
  };

  PlaceOfLine places() const {
    return [this, file = script_.file, first = script_.first_line](int line) {
      return tree_.place(file, first + line - 1);
    };
  }

  bool has_exit_option_in_first_line() const {
    const std::string_view first = before(script_.text, "\n");
    return first.starts_with("#!") && std::ranges::any_of(words(first), is_exit_option);
  }

  // A shell that is named takes no notice of the script's first line.
  bool starts_with_exit_option(const Strings& words) const {
    if (!is_listed(tree_.catalog(), "shells", Path(words[0]).name()))
      return has_exit_option_in_first_line();
    const auto is_operand = [](const std::string& each) { return !each.starts_with('-'); };
    return std::any_of(words.begin() + 1, std::find_if(words.begin() + 1, words.end(), is_operand),
                       is_exit_option);
  }

  ImageCommand as_image_command(const StartedCommand& command) const {
    const auto place_of = [this, first = command.written.line](std::string_view word) {
      constexpr int kLongestCommand = 200;
      const std::vector<std::string_view> all = lines(script_.text);
      for (int line = first;
           line <= std::min<int>(first + kLongestCommand, static_cast<int>(all.size())); ++line) {
        if (contains(all[static_cast<std::size_t>(line) - 1], word)) return places()(line);
      }
      return places()(first);
    };
    return {
        tree_,
        stage_,
        command.variables,
        command.words,
        command.is_conditional || command.written.may_fail,
        !command.is_conditional && command.written.may_fail,
        command.written.failure_is_caught || (command.written.is_followed && !exits_on_failure()),
        command.written.is_fallback && follows_installer_,
        place_of};
  }

  bool builds_image() const override { return true; }

  // Any program may write a file, so only one that was copied is sure.
  std::optional<bool> has_file(const std::string& word) const override {
    const ImageCommand command{tree_, stage_, variables()};
    const std::string name = Path(word).name();
    const bool is_manifest = rank_of_manifest(lower(name)) || name.ends_with(".txt");
    return is_manifest && !stage_.is_edited(name) && command.file_at(word) ? std::optional(true)
                                                                           : std::nullopt;
  }

  void unread(const std::string& place, const std::string& what) override {
    // Tools print their set-up for the shell, and the script evaluates that.
    const bool only_sets_up =
        std::ranges::any_of(Strings{" shell", " init", "ssh-agent"},
                            [&](const std::string& word) { return contains(script_.text, word); });
    if (!only_sets_up) stage_.note_unread(format_text("{} {}.", place, as_written(what)));
  }

  void activate(const std::string& folder, const std::string& place) {
    assign("PATH", folder + "/bin:" + variables().expanded(expansion_of("PATH")), true, place);
    assign(contains(folder, "/envs/") ? "CONDA_PREFIX" : "VIRTUAL_ENV", folder, true, place);
  }

  void activate_conda(const std::string& name, const std::string& place) {
    activate(name == "base" ? "/conda" : contains(name, "/") ? name : "/envs/" + name, place);
  }

  void source(const StartedCommand& command) override {
    const Path file = as_image_command(command).folder() / command.words[0];
    if (file.name() == "activate" && command.words.size() > 1)
      return activate_conda(command.words[1], command.place);
    if (file.name() == "activate")
      return activate(file.normal().parent().parent().text(), command.place);
    if (file.name().ends_with("rc") && !stage_.login_environment.empty())
      return activate_conda(stage_.login_environment, command.place);
    const bool only_sets_up = file.name().starts_with('.') || file.name() == "env" ||
                              contains(file.text(), "/etc/") || contains(file.text(), "/opt/ros");
    if (!only_sets_up) run_file(command, command.words[0], false);
  }

  void run_text(const StartedCommand& command, ScriptText text, bool is_apart) {
    const ScriptText outer = std::exchange(script_, std::move(text));
    const ShellCommands commands = parse_shell_script(script_.text);
    if (is_apart) {
      run_apart(command, commands, places(), {}, starts_with_exit_option(command.words));
    } else {
      run(commands, places(), command.is_conditional);
    }
    script_ = outer;
  }

  void run_file(const StartedCommand& command, const std::string& word, bool is_apart) {
    const ImageCommand image = as_image_command(command);
    if (const auto file = image.file_at(word)) {
      const bool is_written = file->source.empty();
      if (const auto text = image.text_of(*file))
        return run_text(
            command,
            {is_written ? script_.file : file->source, is_written ? script_.first_line : 1, *text},
            is_apart);
    }
    if (!read_installer_script(image, word)) image.note_unread("runs " + word);
  }

  // A script from elsewhere is known only by its name, and by the last address that was fetched.
  bool read_installer_script(const ImageCommand& command, const std::string& word) {
    const std::string names = lower(word + " " + stage_.last_download);
    if (contains(names, "nvidia-linux")) {
      if (!has(command.words, "-x") && !contains(join(command.words, " "), "--extract"))
        stage_.drivers.push_back({"NVIDIA's driver installer", command.place_of("NVIDIA")});
    } else if (contains(names, "conda") || contains(names, "forge") || contains(names, "mamba")) {
      stage_.environments["conda"].python =
          contains(names, "-py3") ? python_named_in(names) : Version();
    } else if (contains(names, "cuda") && word.ends_with(".run")) {
      stage_.may_have_cuda = stage_.may_have_compiler = true;
    } else {
      return has_word_from_image_list(tree_.catalog(), "harmless_installers", names) ||
             word.ends_with("configure");
    }
    return true;
  }

  void run_shell(const StartedCommand& command) {
    const Strings& words = command.words;
    const auto operand = std::find_if(words.begin() + 1, words.end(),
                                      [](const auto& each) { return !each.starts_with('-'); });
    const auto is_inline = [](const std::string& each) {
      return !each.starts_with("--") && each.ends_with('c');
    };
    const int line = script_.first_line + command.written.line - 1;
    if (operand != words.end() && std::any_of(words.begin() + 1, operand, is_inline)) {
      run_text(command, {script_.file, line, as_written(*operand)}, true);
    } else if (!command.written.here_document.empty()) {
      run_text(command, {script_.file, line + 1, command.written.here_document}, true);
    } else {
      run_file(command,
               operand == words.end() || command.written.is_piped_into ? "a script from a pipe"
                                                                       : *operand,
               true);
    }
  }

  // `conda run -n NAME ...`, `uv run ...` and `sudo ...`
  bool run_inner(const StartedCommand& command, const std::string& program) {
    const Strings& words = command.words;
    const bool is_run =
        words.size() > 2 && words[1] == "run" &&
        (program.ends_with("conda") || program.ends_with("mamba") || program == "poetry");
    if (!is_run && program != "sudo" && program != "xargs") return false;
    StartedCommand inner = command;
    auto first = words.begin() + (is_run ? 2 : 1);
    for (; first != words.end() && (first->starts_with('-') || is_assignment(*first)); ++first) {
      if (!has(Strings{"-n", "--name", "-p", "-u", "-L", "-a", "-I"}, *first) ||
          first + 1 == words.end())
        continue;
      ++first;
      if (is_run)
        inner.variables.export_value("PATH", format_text("/envs/{}/bin", Path(*first).name()),
                                     command.place);
    }
    inner.words = {first, words.end()};
    if (program == "xargs") inner.words.push_back(expansion_of("?"));
    if (!inner.words.empty()) start(inner);
    return true;
  }

  void start(const StartedCommand& command) override {
    const Strings& words = command.words;
    const std::string program = Path(words[0]).name();
    if (run_inner(command, program)) return;
    if (words.size() > 2 && words[1] == "activate") return activate_conda(words[2], command.place);
    if (is_listed(tree_.catalog(), "shells", program)) return run_shell(command);
    const ImageCommand image = as_image_command(command);
    const bool installs = read_wheel_installer(image) || read_conda_command(image);
    follows_installer_ = installs || image.is_fallback;
    if (installs || read_python_choice(image)) {
      stage_.piped.reset();
      for (const std::string& file : command.written.redirections)
        add_once(stage_.edited_files, Path(file).name());
      return;
    }
    if (program.ends_with(".sh") || program.ends_with(".run") || is_computed(program) ||
        (contains(words[0], "/") && image.file_at(words[0])))
      return run_file(command, words[0], true);
    read_system_command(image, command.written);
  }

  const ProjectFileReader& tree_;
  DockerStage& stage_;
  ScriptText script_;
  bool follows_installer_ = false;
};

}  // namespace

std::string ImageCommand::variable(const std::string& name) const {
  const ShellValues values = variables.exported_values_of(name);
  return values.size() > 1 ? expansion_of(name) : values[0].text.value_or("");
}

Path ImageCommand::folder() const { return Path(variables.value_of("PWD").value_or("/?")); }

ImageInstall ImageCommand::new_install(ImageInstall::Kind kind) const {
  return {.kind = kind,
          .place = place_of(""),
          .is_conditional = is_conditional,
          .only_may_fail = only_may_fail,
          .failure_is_caught = failure_is_caught,
          .is_fallback = is_fallback};
}

std::string ImageCommand::environment_of(const std::string& program) const {
  const std::string file = contains(program, "/") ? (folder() / program).normal().text() : program;
  return stage.environments.key_for(file, variable("PATH"));
}

std::string ImageCommand::sentence(const std::string& what) const {
  return format_text("{} {}.", place_of(""), as_written(what));
}

void ImageCommand::note_unread(const std::string& what) const { stage.note_unread(sentence(what)); }

void ImageCommand::note_compiled(const std::string& package, const std::string& place) const {
  const BaseImage& base = stage.base;
  const bool lacks_nvcc =
      base.kind != BaseImage::Kind::Unknown && !base.has_compiler && !stage.may_have_compiler;
  const auto skips = [](const std::string& name) { return contains(name, "SKIP_CUDA_BUILD"); };
  const bool is_skipped =
      std::ranges::any_of(variables.names(), skips) ||
      std::ranges::any_of(stage.values, [&](const auto& each) { return skips(each.first); });
  if ((extension_row(tree.catalog(), package) == nullptr &&
       !is_in_image_list(tree.catalog(), "needs_nvcc", package)) ||
      is_skipped || is_conditional)
    return;
  if (base.has_compiler && !stage.may_have_compiler)
    stage.compiled = TextWithFileLocation{package, place};
  if (lacks_nvcc) stage.uncompiled.push_back({{package, place}, base.name});
}

bool is_exit_option(const std::string& word) {
  return word.starts_with('-') && !word.starts_with("--") && contains(word, "e");
}

Strings operands_of(const Strings& words, std::size_t from, const Strings& with_value) {
  Strings operands;
  for (std::size_t index = from; index < words.size(); ++index) {
    if (has(with_value, words[index])) {
      ++index;
    } else if (!words[index].starts_with('-')) {
      operands.push_back(words[index]);
    }
  }
  return operands;
}

std::string option_value(const Strings& words, const Strings& options) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (has(options, words[index])) return index + 1 < words.size() ? words[index + 1] : "";
    if (has(options, before(words[index], "="))) return std::string(after(words[index], "="));
  }
  return {};
}

void read_commands(const ProjectFileReader& tree, const Path& dockerfile, int line,
                   const std::string& script, DockerStage& stage) {
  RunScriptWalk(tree, stage).read(dockerfile, line, script);
}

}  // namespace gpuready
