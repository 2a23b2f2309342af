// What a command of conda, mamba or micromamba asks for.
#include "analysis/image/install_sources.h"
#include "analysis/image/run_commands.h"
#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"

namespace gpuready {
namespace {

// conda takes a package from the first channel that has it. The default ones come last.
bool comes_from(const std::string& own, const Strings& channels, const Strings& words) {
  const std::string* first =
      first_where(channels, [](const std::string& each) { return !each.starts_with("nvidia"); });
  return (first != nullptr && *first == own) ||
         std::ranges::any_of(words, [&](const auto& each) { return each.starts_with(own + "::"); });
}

// Leaves the install's `build` empty if its packages do not decide which one conda takes.
void choose_build(const ImageCommand& command, const Strings& channels, ImageInstall& install) {
  const auto named = [&](const std::string& name) {
    return first_where(install.wanted,
                       [&](const auto& each) { return each.requirement.name == name; });
  };
  if (named("cpuonly") != nullptr) install.build = "cpu";
  for (const CatalogRow& row : image_tables(command.tree.catalog())["conda_build"]) {
    const ProjectRequirement* chooser = named(row.text("chosen_by"));
    const ProjectRequirement* framework = named(row.text("package"));
    if (chooser == nullptr || !install.build.empty() ||
        !comes_from(row.text("channel"), channels, command.words))
      continue;
    const Version cuda = chooser->requirement.range.floor().value_or(Version());
    const bool may_be_later =
        !row.text("needs_pin_below").empty() &&
        (framework == nullptr || framework->requirement.range.overlaps(
                                     VersionRange::from(">=", row.version("needs_pin_below"))));
    if (cuda.size() < 2 || may_be_later) continue;
    install.build = cuda_label(cuda);
    install.constraints.push_back({{row.text("package"), row.range("releases")}});
  }
}

std::string environment_named_by(const ImageCommand& command, const std::string& name_in_file) {
  const std::string folder = option_value(command.words, {"-p", "--prefix"});
  if (!folder.empty()) return ImageEnvironments::key_of(command.folder() / folder);
  std::string name = option_value(command.words, {"-n", "--name"});
  if (name.empty()) name = name_in_file;
  if (!name.empty() && name != "base") return "envs/" + name;
  const std::string active = command.variable("CONDA_PREFIX");
  if (name.empty() && !active.empty()) return ImageEnvironments::key_of(Path(active));
  // A framework's own image has conda as its only Python.
  return command.stage.environments.all().contains("conda") || !command.stage.base.has_python
             ? "conda"
             : ImageEnvironments::kSystem;
}

}  // namespace

bool read_conda_command(const ImageCommand& command) {
  const Strings& words = command.words;
  const std::string program = Path(words[0]).name();
  if (!has(Strings{"conda", "mamba", "micromamba"}, program)) return false;
  const auto action = std::ranges::find_if(words, [](const std::string& each) {
    return has(Strings{"install", "create", "update", "remove", "uninstall"}, each);
  });
  if (action == words.end() || has(words, "config")) return true;
  ProjectManifest manifest;
  std::string name_in_file;
  std::string unread;
  std::string file_name = option_value(words, {"-f", "--file"});
  if (file_name.empty() && has(words, "env")) file_name = "environment.yml";
  if (!file_name.empty()) {
    const auto file = file_name.ends_with("ml") ? command.readable_file(file_name) : std::nullopt;
    const auto read = file ? command.manifest_in(*file, "environment.yml") : bad_input("");
    if (read) manifest = *read;
    if (!read)
      unread = command.sentence(format_text("installs from {}, which cannot be read", file_name));
    const std::string text = "\n" + (file ? file->text.value_or("") : "");
    name_in_file = trim(before(after(text, "\nname:"), "\n"), " \r\"'");
  }
  for (auto word = action + 1; word != words.end(); ++word) {
    if (word->starts_with('-') ||
        has(Strings{"-c", "-n", "-p", "-f", "--channel", "--name", "--prefix", "--file"}, word[-1]))
      continue;
    if (is_computed(*word)) unread = command.sentence("installs " + *word);
    if (!is_computed(*word))
      manifest.add_conda_package(command.tree.catalog(), *word, command.place_of(*word));
  }
  ImageEnvironment& environment =
      command.stage.environments[environment_named_by(command, name_in_file)];
  if (manifest.python.text().starts_with("==") || manifest.python.text().starts_with("~="))
    environment.python = python_named_in(manifest.python.text());
  ImageInstall with_conda = command.new_install(*action == "remove" || *action == "uninstall"
                                                    ? ImageInstall::Kind::Removal
                                                    : ImageInstall::Kind::Conda);
  with_conda.unread = unread;
  ImageInstall with_pip = command.new_install(ImageInstall::Kind::Wheels);
  add_sources(command.tree.catalog(), manifest.sources, with_pip);
  for (ProjectRequirement each : manifest.wanted) {
    std::string& name = each.requirement.name;
    if (each.is_of_conda) name = usual_package_name(command.tree.catalog(), name);
    if (each.is_of_conda && contains(name, "cud")) command.stage.may_have_cuda = true;
    if (has(Strings{"cuda", "cuda-toolkit", "cuda-nvcc", "cuda-compiler", "cudatoolkit-dev"}, name))
      command.stage.may_have_compiler = true;
    (each.is_of_conda ? with_conda : with_pip).wanted.push_back(std::move(each));
  }
  Strings channels;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (has(Strings{"-c", "--channel"}, before(*word, "=")))
      channels.push_back(option_value({word, words.end()}, {"-c", "--channel"}));
  }
  append(channels, manifest.channels);
  choose_build(command, channels, with_conda);
  if (!unread.empty()) command.stage.may_have_cuda = command.stage.may_have_compiler = true;
  environment.installs.push_back(std::move(with_conda));
  if (!with_pip.wanted.empty()) environment.installs.push_back(std::move(with_pip));
  return true;
}

}  // namespace gpuready
