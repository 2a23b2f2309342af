// What a command of pip, uv, Poetry, PDM or Pipenv asks for. Files go through setup's own readers.
#include "analysis/image/install_sources.h"
#include "analysis/image/run_commands.h"
#include "analysis/project/local_packages.h"
#include "analysis/project/project_tables.h"
#include "analysis/project/sources.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

class WheelInstallReader {
 public:
  WheelInstallReader(const ImageCommand& command, bool is_uv)
      : command_(command),
        stage_(command.stage),
        is_uv_(is_uv),
        tree_(command.tree_with_edits()),
        install_(command.new_install(ImageInstall::Kind::Wheels)) {}

  // `words` are those after "install".
  void read_pip(const Strings& words) {
    read_variables();
    for (std::size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      if (!word.starts_with('-')) {
        add_word(word);
        continue;
      }
      const bool is_joined = word.starts_with("--")
                                 ? contains(word, "=")
                                 : word.size() > 2 && contains("rcief", word.substr(1, 1));
      const std::string option(word.starts_with("--") ? before(word, "=")
                               : is_joined            ? word.substr(0, 2)
                                                      : word);
      read_option(option, [&] {
        if (is_joined)
          return word.starts_with("--") ? std::string(after(word, "=")) : word.substr(2);
        return ++index < words.size() ? words[index] : "";
      });
    }
    for (const std::string& extra : extras_) add_word(".[" + extra + "]");
  }

  // `uv sync`, `poetry install` and the like.
  void read_project(const char* lock_name) {
    read_variables();
    const auto lock = readable(lock_name, false);
    const char* const declared =
        std::string_view(lock_name) == "Pipfile.lock" ? "Pipfile" : "pyproject.toml";
    const auto file = lock ? lock : readable(declared);
    if (!file) return;
    auto manifest = command_.manifest_in(*file, lock ? lock_name : declared);
    if (!manifest) return note_unread("installs a project, but " + manifest.error().message);
    install_.is_locked = manifest->is_locked;
    const Strings& words = command_.words;
    Strings named;
    for (std::size_t index = 1; index < words.size(); ++index) {
      const Strings pair = {words[index], index + 1 < words.size() ? words[index + 1] : ""};
      if (pair[0].starts_with('-'))
        append(named, gpuready::words(
                          option_value({pair[0], pair[1].starts_with('-') ? "" : pair[1]},
                                       {"--extra", "--extras", "-E", "--group", "--with", "-G"}),
                          " ,"));
    }
    for (const OptionalRequirements& set : manifest->optional) {
      const bool is_wanted =
          has(named, set.name) || has(words, set.is_group ? "--all-groups" : "--all-extras");
      if (is_wanted) named.push_back(set.name);
      if (is_wanted)
        append(manifest->wanted,
               requirements_of(tree_, *manifest, set).value_or(std::vector<ProjectRequirement>()));
    }
    python_range = manifest->python;
    take(*manifest, named);
  }

  void add_word(const std::string& word) {
    const std::string place = command_.place_of(word);
    const std::string path(before(word, "["));
    const bool is_address = contains(word, "://");
    if (is_computed(word)) return note_unread("installs " + word);
    if (const auto wheel = WheelName::parse(Path(before(word, "#")).name()))
      return add(
          {{.name = wheel->package, .range = VersionRange::from("==", wheel->version), .url = word},
           place});
    if (!is_address && (word.starts_with('.') || contains(path, "/") || contains(word, "*.") ||
                        (command_.in_project(path) && is_editable_))) {
      command_.note_compiled(normalised_package_name((command_.folder() / path).normal().name()),
                             place);
      // A wheel in dist/ was built from the folder above. A copied file stands for its folder.
      const std::string source =
          contains(path, "dist/") ? std::string(before(path, "dist/")) + "." : path;
      std::optional<Path> folder;
      for (const char* name : {"/pyproject.toml", "/setup.py", "/setup.cfg", ""}) {
        if (!folder) folder = command_.in_project(source + name);
      }
      if (folder && is_package_metadata(*folder)) folder = folder->parent();
      if (!folder) {
        const auto file = command_.file_at(source);
        return note_unread(format_text("installs {}, which {}", word,
                                       file ? "a command has written" : file.error().message));
      }
      return add_package(*folder, std::string(before(after(word, "["), "]")));
    }
    const auto wanted = parse_project_requirement(tree_, word, tree_.root(), place);
    if (!wanted) return note_unread("installs " + word);
    add(*wanted);
  }

  void add_to(const std::string& key) && {
    const bool usual_comes_first = install_.lacks_usual_index && install_.has_usual_extra_index;
    if (install_.lacks_usual_index && install_.has_second_source) {
      install_.lacks_usual_index = false;
      if (install_.source == InstallSource::OnlyBuildIndex)
        install_.source = InstallSource::AlsoBuildIndex;
    }
    // uv takes a package from the first index that has it.
    const bool asks_all =
        contains(command_.variable("UV_INDEX_STRATEGY") + join(command_.words, " "), "unsafe-best");
    if (is_uv_ && !asks_all && install_.source == InstallSource::AlsoBuildIndex)
      install_.source = usual_comes_first ? InstallSource::Usual : InstallSource::OnlyBuildIndex;
    if (stage_.has_installer_settings) add_source(catalog(), expansion_of("?"), false, install_);
    ImageEnvironment& environment =
        stage_.environments[elsewhere_.empty()
                                ? key
                                : ImageEnvironments::key_of(command_.folder() / elsewhere_)];
    if (!elsewhere_.empty()) environment.python = stage_.environments[key].python;
    const bool may_break =
        stage_.allows_breaking || has(command_.words, "--break-system-packages") ||
        !command_.variable(is_uv_ ? "UV_BREAK_SYSTEM_PACKAGES" : "PIP_BREAK_SYSTEM_PACKAGES")
             .empty();
    if (environment.is_managed && !may_break && !command_.is_conditional && !stage_.refused_install)
      stage_.refused_install = install_.place;
    for (const ProjectRequirement& each : install_.wanted) note_if_compiled(each, environment);
    environment.installs.push_back(std::move(install_));
  }

  // setuptools installs what it can, and may only warn of a conflict.
  void allow_conflicts() { install_.source = std::max(install_.source, InstallSource::AlsoOther); }

  VersionRange python_range;

 private:
  const Catalog& catalog() const { return tree_.catalog(); }

  void note_unread(const std::string& what) {
    if (install_.unread.empty()) install_.unread = command_.sentence(what);
    stage_.may_have_cuda = true;
  }

  void read_variables() {
    for (const std::string& name :
         words(is_uv_ ? "UV_DEFAULT_INDEX UV_INDEX_URL" : "PIP_INDEX_URL"))
      add_main_index(catalog(), command_.variable(name), install_);
    for (const std::string& name : words(is_uv_ ? "UV_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS"
                                                : "PIP_EXTRA_INDEX_URL PIP_FIND_LINKS")) {
      for (const std::string& address : words(command_.variable(name)))
        add_source(catalog(), address, false, install_);
    }
    if (const std::string backend = command_.variable("UV_TORCH_BACKEND");
        is_uv_ && !backend.empty())
      add_source(catalog(), "/whl/" + backend, true, install_);
    if (const std::string file = command_.variable(is_uv_ ? "UV_CONSTRAINT" : "PIP_CONSTRAINT");
        !file.empty())
      read_file(file, &ImageInstall::constraints);
  }

  void read_option(const std::string& option, const std::function<std::string()>& value) {
    const auto is = [&](const char* names) { return has(words(names), option); };
    if (is("-r --requirement --requirements")) {
      read_file(value(), &ImageInstall::wanted);
    } else if (is("-c --constraint --constraints")) {
      read_file(value(), &ImageInstall::constraints);
    } else if (is("--override --overrides")) {
      read_file(value(), &ImageInstall::overrides);
    } else if (is("-e --editable")) {
      is_editable_ = true;
      add_word(value());
    } else if (is("-i --index-url --default-index")) {
      add_main_index(catalog(), value(), install_);
    } else if (is("-f --find-links --extra-index-url --index")) {
      has_links_ = has_links_ || is("-f --find-links");
      add_source(catalog(), value(), false, install_);
    } else if (is("--torch-backend")) {
      add_source(catalog(), "/whl/" + value(), true, install_);
    } else if (is("-t --target --prefix --root")) {
      elsewhere_ = value();
    } else if (is("--extra")) {
      extras_.push_back(value());
    } else if (is("--python -p --trusted-host --timeout --default-timeout --cache-dir --retries "
                  "--progress-bar --root-user-action "
                  "--upgrade-strategy --index-strategy --link-mode --no-binary --only-binary "
                  "--config-settings -C --global-option "
                  "--use-feature --proxy --cert --src --prerelease "
                  "--exists-action")) {
      value();
    } else if (is("--use-deprecated --ignore-requires-python")) {
      if (is("--use-deprecated")) value();
      install_.minds_conflicts = false;
    } else if (is("--no-deps --no-dependencies")) {
      install_.without_dependencies = true;
    } else if (is("--no-index")) {
      install_.source = InstallSource::OnlyOther;
    } else if (is("--upgrade --force-reinstall --reinstall --ignore-installed") ||
               (!option.starts_with("--") && option.find_first_of("UI") != std::string::npos)) {
      install_.upgrades = true;
    }
  }

  std::optional<FileInImage> readable(const std::string& word, bool is_needed = true) {
    const bool is_edited = stage_.is_edited(Path(word).name());
    const auto file = is_edited ? bad_input("a command has written") : command_.file_at(word);
    if (file) return *file;
    if (is_needed || is_edited)
      note_unread(format_text("installs from {}, which {}", word, file.error().message));
    return std::nullopt;
  }

  void read_file(const std::string& word, std::vector<ProjectRequirement> ImageInstall::*list) {
    const auto file = readable(word);
    auto manifest = file ? command_.manifest_in(*file, "requirements.txt") : ProjectManifest();
    if (manifest && manifest->is_locked) install_.is_locked = true;
    if (!manifest)
      return note_unread(format_text("installs from {}, but {}", word, manifest.error().message));
    if (list != &ImageInstall::wanted) append(install_.*list, std::exchange(manifest->wanted, {}));
    take(*manifest);
  }

  // `sets` are the extras and groups that are installed.
  void take(ProjectManifest& manifest, const Strings& sets = {}) {
    if (!keep_chosen_indexes(manifest, sets))
      note_unread("installs a package from several indexes");
    if (const auto applied = apply_origins(manifest, {}); !applied)
      note_unread("installs a project, but " + applied.error().message);
    add_sources(catalog(), manifest.sources, install_);
    has_links_ = has_links_ || !manifest.sources.find_links.empty();
    Strings indexes;
    for (const PackagePinnedToIndex& pin : manifest.index_pins) add_once(indexes, pin.index);
    for (const std::string& index : indexes)
      add_source(catalog(), index, indexes.size() == 1 && build_in(index), install_);
    append(install_.constraints, manifest.constraints);
    append(install_.overrides, manifest.overrides);
    for (const ProjectRequirement& each : manifest.wanted) add(each);
  }

  void add(const ProjectRequirement& wanted) {
    if (!wanted.folder.empty() && tree_.machine().is_folder(wanted.folder))
      return add_package(wanted.folder, wanted.requirement.extra);
    const std::string name = read_repository(wanted);
    ProjectRequirement& added = install_.wanted.emplace_back(wanted);
    added.requirement.name = name;
    const auto wheel = wanted.wheel();
    if (!wheel) return;
    // The old wheels on a framework's own index have their build only in their folder's name.
    const std::string& address = wanted.requirement.url;
    const bool takes_label = !wheel->version.is_local() && is_vendor_address(catalog(), address);
    const std::string label = takes_label ? build_in(address).value_or("") : "";
    added.requirement.range =
        VersionRange::from("==", label.empty() ? wheel->version : wheel->version.with_label(label));
  }

  // Gives the package's name. A lock file already has all that the package asks for.
  std::string read_repository(const ProjectRequirement& wanted) {
    std::string name = name_for_address(wanted);
    const auto repository = public_repository(catalog(), wanted.requirement.url);
    if (!repository || !stage_.repositories.fetch || install_.is_locked || !applies(wanted, {}))
      return name;
    const auto top = stage_.fetched(*repository);
    if (!top) {
      install_.unread_sources[name] = top.error().message;
      return name;
    }
    // The install's other lines stay known, whatever this package asks for.
    const std::string unread = install_.unread;
    const auto own =
        add_requirements_of((*top / repository->subfolder).normal(), wanted.requirement.extra);
    const bool is_read = own && install_.unread == unread;
    install_.unread = unread;
    std::string known = own.value_or("").empty() ? name : *own;
    if (is_read) install_.built_from_source.push_back(known);
    return known;
  }

  void add_package(const Path& folder, const std::string& extras) {
    const auto name = add_requirements_of(folder, extras);
    if (!name) return note_unread(name.error().message);
    if (!name->empty()) install_.built_from_source.push_back(*name);
  }

  // Gives the package's name, where that is known. The error's message follows the place.
  Result<std::string> add_requirements_of(const Path& folder, const std::string& extras) {
    constexpr std::size_t kMostPackages = 50;
    auto package = read_package(tree_, folder);
    std::string name = package ? package->name : "";
    if (install_.without_dependencies || has(command_.words, "--no-deps") ||
        has(packages_, folder.text() + extras))
      return name;
    if (!package) return bad_input("installs a package, but " + package.error().message);
    if (stage_.is_edited("setup.py") || stage_.is_edited("pyproject.toml") ||
        (package->wanted.empty() && !package->has_build_script) ||
        packages_.size() == kMostPackages)
      return bad_input(
          format_text("installs {}, whose requirements cannot be read", tree_.show(folder)));
    if (is_in_image_list(catalog(), "frameworks_from_source", name))
      return bad_input(format_text("builds {} from source", name));
    packages_.push_back(folder.text() + extras);
    if (package->computes_requirements && !read_computed(folder, *package))
      note_unread(format_text("installs {}, which computes its requirements", tree_.show(folder)));
    for (const std::string& extra : words(extras, ", ")) {
      if (!take_named_sets(tree_, *package, {.extras = {extra}}, *package))
        note_unread(format_text("installs the extra {}, which cannot be read", extra));
    }
    // pip does not know the indexes that other tools keep in pyproject.toml.
    ProjectManifest for_pip{.wanted = package->wanted};
    take(is_uv_ ? *package : for_pip, words(extras, ", "));
    return name;
  }

  // Nearly always it reads them from that file.
  bool read_computed(const Path& folder, ProjectManifest& package) const {
    return contains(tree_.text_of(folder / "setup.py").value_or(""), "requirements.txt") &&
           !stage_.is_edited("requirements.txt") &&
           read_requirements(tree_, folder / "requirements.txt", package);
  }

  void note_if_compiled(const ProjectRequirement& wanted,
                        const ImageEnvironment& environment) const {
    const Requirement& requirement = wanted.requirement;
    if (requirement.name.starts_with("nvidia-")) stage_.may_have_cuda = true;
    const bool is_there =
        std::ranges::any_of(environment.installs, [&](const ImageInstall& earlier) {
          return !earlier.unread.empty() ||
                 std::ranges::any_of(earlier.wanted, [&](const auto& each) {
                   return each.requirement.name == requirement.name;
                 });
        });
    const bool has_other_source =
        has_links_ || install_.source >= InstallSource::AlsoOther || install_.is_locked;
    const bool may_be_ready =
        wanted.is_wheel() || ((has_other_source || is_there) && requirement.url.empty());
    if (!may_be_ready && applies(wanted, {}, environment.python))
      command_.note_compiled(requirement.name, wanted.place);
  }

  const ImageCommand& command_;
  DockerStage& stage_;
  bool is_uv_;
  ProjectFileReader tree_;
  ImageInstall install_;
  Strings extras_;
  Strings packages_;
  std::string elsewhere_;  // the folder of --target or --prefix
  bool has_links_ = false;
  bool is_editable_ = false;
};

std::string environment_of_uv(const ImageCommand& command) {
  const std::string chosen = option_value(command.words, {"-p", "--python"});
  const bool is_folder =
      !chosen.empty() && command.stage.environments.all().contains(
                             ImageEnvironments::key_of(command.folder() / chosen));
  if (contains(chosen, "/") || is_folder)
    return command.environment_of(contains(chosen, "/bin/") ? chosen : chosen + "/bin/python");
  if (has(command.words, "--system") || !command.variable("UV_SYSTEM_PYTHON").empty())
    return command.environment_of(
        python_named_in(chosen).known() ? "python" + python_named_in(chosen).text() : "python3");
  for (const std::string& folder :
       {command.variable("VIRTUAL_ENV"), (command.folder() / ".venv").text(),
        (command.folder().parent() / ".venv").text()}) {
    if (!folder.empty() &&
        command.stage.environments.all().contains(ImageEnvironments::key_of(Path(folder))))
      return ImageEnvironments::key_of(Path(folder));
  }
  return command.environment_of("python3");
}

void read_pip_settings(const ImageCommand& command) {
  const std::string line = join(command.words, " ");
  if (contains(line, "break-system")) command.stage.allows_breaking = true;
  if (contains(line, "index-url"))
    command.stage.values[contains(line, "extra-index") ? "PIP_EXTRA_INDEX_URL" : "PIP_INDEX_URL"] =
        as_written(command.words.back());
}

void read_pip_command(const ImageCommand& command, const Strings& words, bool is_uv,
                      const std::string& key) {
  const auto action = std::ranges::find_if(words, [](const std::string& each) {
    return has(Strings{"install", "sync", "uninstall", "config"}, each);
  });
  if (action == words.end()) return;
  if (*action == "config") return read_pip_settings(command);
  Strings rest(action + 1, words.end());
  if (*action == "uninstall") {
    ImageInstall removal = command.new_install(ImageInstall::Kind::Removal);
    for (const std::string& word : rest)
      removal.wanted.push_back({{normalised_package_name(word)}});
    return command.stage.environments[key].installs.push_back(std::move(removal));
  }
  if (const auto file =
          std::ranges::find_if(rest, [](const auto& each) { return !each.starts_with('-'); });
      *action == "sync" && file != rest.end())
    rest.insert(file, "-r");
  WheelInstallReader reader(command, is_uv);
  reader.read_pip(rest);
  std::move(reader).add_to(key);
}

void read_uv_project(const ImageCommand& command) {
  WheelInstallReader reader(command, true);
  reader.read_project("uv.lock");
  std::string folder =
      command.variable(has(command.words, "--active") ? "VIRTUAL_ENV" : "UV_PROJECT_ENVIRONMENT");
  const std::string key =
      ImageEnvironments::key_of(command.folder() / (folder.empty() ? ".venv" : folder));
  if (!command.stage.environments.all().contains(key)) {
    Version python = python_for_uv(command);
    // uv then fetches the newest that the project allows.
    if (!python.known() || !allows_python(reader.python_range, python)) {
      const auto all = pythons_to_fetch(command.tree.catalog());
      const auto is_allowed = [&](const Version& each) {
        return allows_python(reader.python_range, each);
      };
      python = is_allowed(all.front()) || first_where(all, is_allowed) == nullptr
                   ? Version()
                   : *first_where(all, is_allowed);
    }
    command.stage.environments[key].python = python;
  }
  std::move(reader).add_to(key);
}

}  // namespace

bool read_wheel_installer(const ImageCommand& command) {
  Strings words = command.words;
  const std::string first = words[0];
  const bool is_python = Path(first).name().starts_with("python");
  if (const auto module = std::ranges::find(words, "-m");
      is_python && module != words.end() && module + 1 != words.end())
    words.erase(words.begin(), module + 1);
  const std::string program = Path(words[0]).name();
  const std::string action = words.size() > 1 ? words[1] : "";
  static const std::map<std::string, const char*> kLocks = {
      {"poetry", "poetry.lock"}, {"pdm", "pdm.lock"}, {"pipenv", "Pipfile.lock"}};
  if (program.starts_with("pip") && (program.size() == 3 || is_digit(program[3]))) {
    read_pip_command(command, words, false, command.environment_of(first));
  } else if (program == "uv" && action == "pip") {
    read_pip_command(command, words, true, environment_of_uv(command));
    if (has(words, "compile"))
      command.stage.edited_files.push_back(
          Path(option_value(words, {"-o", "--output-file"})).name());
  } else if (program == "uv" && (action == "sync" || action == "add" ||
                                 (action == "run" && !has(words, "--no-sync") &&
                                  command.in_project("pyproject.toml")))) {
    if (action == "add") command.stage.edited_files.emplace_back("uv.lock");
    read_uv_project(command);
  } else if (kLocks.contains(program) &&
             (action == "install" || action == "sync" || action == "add")) {
    if (action == "add") command.stage.edited_files.emplace_back(kLocks.at(program));
    WheelInstallReader reader(command, false);
    reader.read_project(kLocks.at(program));
    std::move(reader).add_to(command.environment_of("python3"));
  } else if (is_python && Path(action).name() == "setup.py" &&
             (has(words, "install") || has(words, "develop"))) {
    WheelInstallReader reader(command, false);
    reader.add_word(contains(action, "/") ? "./" + Path(action).parent().text() : ".");
    reader.allow_conflicts();
    command.stage.allows_breaking = true;
    std::move(reader).add_to(command.environment_of(first));
  } else {
    return false;
  }
  return true;
}

}  // namespace gpuready
