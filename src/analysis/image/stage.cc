#include "analysis/image/stage.h"

#include <nlohmann/json.hpp>

#include "analysis/image/run_commands.h"
#include "analysis/project/manifest_search.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/dockerfile.h"
#include "foundation/formats/shell_script.h"

namespace gpuready {
namespace {

constexpr std::size_t kMostInstructions = 2000;

// Takes both the exec (JSON) form and the shell form.
Strings words_of(const std::string& text) {
  const auto json = nlohmann::json::parse(replace_all(text, "\\\n", ""), nullptr, false);
  if (json.is_array() && std::ranges::all_of(json, &nlohmann::json::is_string))
    return json.get<Strings>();
  Strings all;
  for (const ShellCommand& command : parse_shell_script(text)) {
    for (const std::string& word : command.words) all.push_back(as_written(word));
  }
  return all;
}

std::string flag_of(const DockerInstruction& instruction, std::string_view start) {
  const std::string* flag = first_where(
      instruction.flags, [&](const std::string& each) { return each.starts_with(start); });
  return flag == nullptr ? "" : flag->substr(start.size());
}

class DockerStageReader {
 public:
  DockerStageReader(const ProjectFileReader& tree, const DockerBuildSettings& build)
      : tree_(tree), build_(build) {
    // Docker defines these for the FROM lines, and a stage gets them by declaring them.
    before_first_from_.values = {{"TARGETARCH", "amd64"},
                                 {"TARGETOS", "linux"},
                                 {"TARGETPLATFORM", "linux/amd64"},
                                 {"TARGETVARIANT", ""}};
  }

  Result<DockerStage> read(const std::vector<DockerInstruction>& instructions) {
    likely_context_ = folder_with_most_sources(instructions);
    for (const DockerInstruction& each : instructions) {
      if (each.keyword == "FROM" && !build_.target.empty() && !stages_.empty() &&
          is_target(stages_.back()))
        break;
      take(each);
    }
    if (stages_.empty())
      return bad_input(tree_.show(build_.dockerfile) +
                       " has no FROM line, so it is not a Dockerfile");
    if (!build_.target.empty() && !is_target(stages_.back()))
      return bad_input(
          format_text("{} has no stage called {}", tree_.show(build_.dockerfile), build_.target));
    return stages_.back();
  }

 private:
  bool is_target(const DockerStage& stage) const { return stage.name == lower(build_.target); }
  DockerStage& stage() { return stages_.empty() ? before_first_from_ : stages_.back(); }

  const DockerStage* stage_named(const std::string& name) const {
    const auto number = to_int(name);
    if (number && *number >= 0 && *number < std::ssize(stages_))
      return &stages_[static_cast<std::size_t>(*number)];
    return first_where(stages_, [&](const DockerStage& each) {
      return !name.empty() && each.name == lower(name);
    });
  }

  void take(const DockerInstruction& instruction) {
    place_ = tree_.place(build_.dockerfile, instruction.line);
    const std::string& keyword = instruction.keyword;
    const std::string text = with_variables(
        instruction.text, keyword == "FROM" ? before_first_from_.values : stage().values);
    if (keyword == "RUN") return run(instruction);
    const Strings words = words_of(text);
    if (words.empty()) return;
    if (keyword == "FROM")
      begin(words, with_variables(flag_of(instruction, "--platform="), before_first_from_.values));
    if (keyword == "ARG") declare(words);
    if (keyword == "ENV") set(words);
    if (keyword == "SHELL") choose_shell(words);
    if (keyword == "CMD" || keyword == "ENTRYPOINT") stage().start_command += text + " ";
    if (keyword == "ADD" && contains(words.front(), "://")) stage().last_download = words.front();
    if (keyword == "WORKDIR") stage().folder = (stage().folder / words.front()).normal();
    if (keyword == "COPY" || keyword == "ADD")
      copy(words, with_variables(flag_of(instruction, "--from="), stage().values));
  }

  void begin(const Strings& words, std::string platform) {
    const DockerStage* earlier = to_int(words.front()) ? nullptr : stage_named(words.front());
    DockerStage next = earlier != nullptr
                           ? *earlier
                           : DockerStage::from(base_image(tree_.catalog(), words.front(), place_));
    next.name = words.size() > 2 ? lower(words[2]) : "";
    next.repositories = build_.repositories;
    stages_.push_back(std::move(next));
    if ((platform.empty() || contains(platform, "$")) &&
        build_.arguments.contains("TARGETPLATFORM"))
      platform = build_.arguments.at("TARGETPLATFORM");
    if (platform.starts_with("linux/") && !platform.starts_with("linux/amd64") &&
        !platform.starts_with("linux/x86"))
      stage().other_platform = format_text(
          "{} is for {}, and gpuready knows images only for linux/amd64.", place_, platform);
  }

  void choose_shell(const Strings& words) {
    const auto is_login = [](const std::string& each) {
      return each == "--login" || (each.starts_with('-') && !each.starts_with("--") &&
                                   each.find_first_of("li") != std::string::npos);
    };
    stage().shell_exits_on_failure =
        has(words, "errexit") || std::ranges::any_of(words, is_exit_option);
    stage().shell_environment = has(words, "run") ? option_value(words, {"-n", "--name"})
                                : std::ranges::any_of(words, is_login) ? stage().login_environment
                                                                       : "";
  }

  void declare(const Strings& words) {
    for (const std::string& word : words) {
      const std::string name(before(word, "="));
      if (stage().variables.contains(name) || is_named_like_secret(name)) continue;
      if (build_.arguments.contains(name)) {
        stage().values[name] = build_.arguments.at(name);
      } else if (contains(word, "=")) {
        stage().values[name] = after(word, "=");
      } else if (before_first_from_.values.contains(name)) {
        stage().values[name] = before_first_from_.values.at(name);
      } else {
        stage().values[name] = "";
      }
    }
  }

  void set(Strings words) {
    if (!contains(words.front(), "="))
      words = {words.front() + "=" + join({words.begin() + 1, words.end()}, " ")};
    for (const std::string& word : words) {
      const std::string name(before(word, "="));
      if (is_named_like_secret(name)) continue;
      stage().values[name] = after(word, "=");
      stage().variables[name] = {std::string(after(word, "=")), place_};
    }
  }

  // Of the folders above the Dockerfile, the one that has most of what it copies. Empty for a tie.
  Path folder_with_most_sources(const std::vector<DockerInstruction>& instructions) const {
    Strings sources;
    for (const DockerInstruction& each : instructions) {
      const Strings words = each.keyword == "COPY" && flag_of(each, "--from=").empty()
                                ? words_of(each.text)
                                : Strings();
      for (std::size_t index = 0; index + 1 < words.size(); ++index)
        sources.emplace_back(trim(words[index], "/"));
    }
    Path best;
    std::ptrdiff_t most = 0;
    for (Path folder = build_.dockerfile.parent(); folder.is_in(tree_.root());
         folder = folder.parent()) {
      const auto count = std::ranges::count_if(
          sources, [&](const std::string& each) { return tree_.machine().exists(folder / each); });
      if (count >= most) best = count > most ? folder : Path();
      most = std::max(most, count);
      if (folder == folder.parent()) break;
    }
    return best;
  }

  // A Dockerfile does not name its build context. Usually that is its own folder or the project's.
  Path source_of(const std::string& word) const {
    const std::string name(trim(word, "/"));
    if (!build_.context.empty()) return (build_.context / name).normal();
    if (!likely_context_.empty() && tree_.machine().exists(likely_context_ / name))
      return (likely_context_ / name).normal();
    const Path near = (build_.dockerfile.parent() / name).normal();
    const bool is_whole = near == build_.dockerfile.parent();
    const bool is_near =
        is_whole ? !manifests_in(tree_, near).empty() : tree_.machine().exists(near);
    return is_near ? near : (tree_.root() / name).normal();
  }

  void copy(const Strings& words, const std::string& from) {
    const Path destination = (stage().folder / words.back()).normal();
    if (destination.is_in(Path("/etc/apt"))) stage().may_have_other_apt_sources = true;
    for (std::size_t index = 0; index + 1 < words.size(); ++index) {
      if (!from.empty()) {
        inherit(Path("/") / words[index], destination, stage_named(from));
        continue;
      }
      const bool is_pattern = contains(words[index], "*");
      const Path source = source_of(is_pattern ? Path(words[index]).parent().text() : words[index]);
      if (has(Strings{"pip.conf", "uv.toml"}, source.name())) stage().note_installer_settings();
      std::erase(stage().edited_files, source.name());
      stage().files.push_back({destination, source});
      if (tree_.machine().is_file(source))
        stage().files.push_back({destination / source.name(), source});
    }
  }

  void inherit(const Path& source, const Path& destination, const DockerStage* other) {
    DockerStage& own = stage();
    if (other == &own) return;
    if (other != nullptr && !own.absent_base) own.absent_base = other->absent_base;
    if (other != nullptr && own.uncompiled.empty()) own.uncompiled = other->uncompiled;
    const auto names_any = [&](const Strings& parts) {
      return std::ranges::any_of(
          parts, [&](const std::string& each) { return contains(lower(source.text()), each); });
    };
    const bool is_of_packages = names_any({"-packages", ".local", "/lib/python"});
    if (source.text() == "/" || (!is_of_packages && names_any({"cud", "/usr", "/lib", "nvidia"})))
      own.may_have_cuda = own.may_have_compiler = true;
    if (other == nullptr) {
      if (is_of_packages || names_any({"env", "conda", "python"}))
        own.note_unread(format_text("{} copies from another image.", place_));
      return;
    }
    const std::string named = ImageEnvironments::key_of(source);
    const std::string* with_packages = nullptr;
    for (const auto& [key, environment] : other->environments.all()) {
      const auto inside = Path(key).below(source);
      const bool is_conda = named == "conda" && key.starts_with("envs/");
      if (!environment.installs.empty()) with_packages = &key;
      if (key != named && !is_conda && (!inside || key == ImageEnvironments::kSystem)) continue;
      const std::string to =
          is_conda ? key
                   : ImageEnvironments::key_of(inside && !inside->empty() ? destination / *inside
                                                                          : destination);
      add_environment(environment, to);
    }
    if (is_of_packages && with_packages != nullptr && named != ImageEnvironments::kSystem)
      add_environment(other->environments.all().at(*with_packages), ImageEnvironments::kSystem);
    for (FileInImage file : other->files) {
      const auto inside = file.place.below(source);
      file.place = (destination / inside.value_or("")).normal();
      if (inside) own.files.push_back(std::move(file));
    }
    if (rank_of_manifest(lower(source.name())) || source.name().ends_with(".txt")) {
      FileInImage file = other->file_at(tree_, source).value_or(FileInImage());
      if (file.place.empty()) own.edited_files.push_back(source.name());
      for (const Path& place :
           file.place.empty() ? Paths() : Paths{destination, destination / source.name()}) {
        file.place = place;
        own.files.push_back(file);
      }
    }
    for (const std::string& name : other->edited_files) add_once(own.edited_files, name);
    own.may_have_cuda = own.may_have_cuda || other->may_have_cuda;
    own.is_repaired = own.is_repaired || other->is_repaired;
  }

  void add_environment(const ImageEnvironment& environment, const std::string& key) {
    ImageEnvironment& own = stage().environments[key];
    if (environment.installs.empty()) return;
    own.python = environment.python;
    std::vector<ImageInstall> added;
    // A copy adds to what is there. A stage may also copy from the one that it started from.
    for (const ImageInstall& each : environment.installs) {
      if (each.place.empty() || !has(own.installs, each.place, &ImageInstall::place))
        added.push_back(each);
    }
    append(own.installs, added);
  }

  void run(const DockerInstruction& instruction) {
    std::string script = instruction.text;
    for (const std::string& flag : instruction.flags) {
      std::map<std::string, std::string> mount;
      for (const std::string& field : words(after(flag, "--mount="), ","))
        mount[std::string(before(field, "="))] = after(field, "=");
      if ((mount["type"].empty() || mount["type"] == "bind") && mount["from"].empty() &&
          !mount["target"].empty())
        stage().files.push_back({(stage().folder / mount["target"]).normal(),
                                 source_of(mount["source"] + mount["src"])});
    }
    const std::string_view first = trim(before(script, "\n"));
    if (first.starts_with('[') && !first.starts_with("[ ") && !first.starts_with("[[")) {
      script = shell_line(words_of(script));
    } else if (first.starts_with("<<") && !contains(first, " ")) {
      script = "sh " + script;
    }
    read_commands(tree_, build_.dockerfile, instruction.line, script, stage());
  }

  const ProjectFileReader& tree_;
  const DockerBuildSettings& build_;
  DockerStage before_first_from_;  // what comes before the first FROM
  std::vector<DockerStage> stages_;
  Path likely_context_;
  std::string place_;
};

}  // namespace

DockerStage DockerStage::from(const BaseImage& base) {
  DockerStage stage{.base = base, .values = {{"PATH", base.has_conda ? "/conda/bin" : "/usr/bin"}}};
  ImageEnvironment& first =
      stage.environments[base.has_conda ? "conda" : ImageEnvironments::kSystem];
  if (!base.fault_in_tag.empty()) stage.absent_base = base;
  first.python = base.python;
  first.is_managed = base.is_managed && base.has_python;
  return stage;
}

bool DockerStage::is_edited(const std::string& name) const {
  return std::ranges::any_of(edited_files, [&](const std::string& each) {
    // A bare * is nearly always about other files than manifests.
    return each == name ||
           (each.size() > 3 && contains(each, "*") && name.starts_with(before(each, "*")) &&
            name.ends_with(each.substr(each.rfind('*') + 1)));
  });
}

void DockerStage::note_unread(const std::string& sentence) {
  environments.note_unread(sentence);
  may_have_cuda = may_have_compiler = allows_breaking = may_have_other_apt_sources = true;
}

bool is_named_like_secret(const std::string& variable) {
  return std::ranges::any_of(words(upper(variable), "_"), [](const std::string& word) {
    return word.ends_with("TOKEN") || word.ends_with("KEY") || word.starts_with("PASS") ||
           word.starts_with("SECRET") || word.starts_with("CRED") || word == "PAT" ||
           word == "AUTH";
  });
}

Result<DockerStage> read_stage(const ProjectFileReader& tree, const DockerBuildSettings& build) {
  const auto text = tree.text_of(build.dockerfile);
  if (!text) return failure_of(text);
  if (contains(trim(*text), "\r") && !contains(*text, "\n"))
    return bad_input(tree.show(build.dockerfile) +
                     " ends its lines with CR alone, so it is all one line");
  const std::vector<DockerInstruction> instructions = parse_dockerfile(*text);
  if (instructions.size() > kMostInstructions)
    return bad_input(format_text("{} has more than {} instructions", tree.show(build.dockerfile),
                                 kMostInstructions));
  return DockerStageReader(tree, build).read(instructions);
}

}  // namespace gpuready
