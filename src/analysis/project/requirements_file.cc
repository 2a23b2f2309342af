// pip's requirements files, and conda's environment.yml, which may hold one.
#include <utility>
#include "analysis/project/manifest.h"
#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/yaml.h"

namespace gpuready {
namespace {

constexpr std::size_t kMostIncludes = 50;

// These options do not affect where a package comes from. Any other option may.
const Strings kHarmlessOptions = words(
    "--pre --prefer-binary --only-binary --no-binary --trusted-host --require-hashes --use-feature "
    "--use-deprecated --use-pep517 --no-use-pep517 --no-deps --no-build-isolation --no-cache-dir "
    "--upgrade -U --user "
    "--config-settings -C --global-option --install-option --all-releases --only-final");

// The position of the first option, not counting the first word.
std::size_t start_of_options(std::string_view text) {
  return std::min({text.find(" -"), text.find("\t-"), text.size()});
}

// `conda list --export` writes NAME=VERSION=BUILD, and with --explicit the address of each file.
std::optional<std::string> as_conda_spec(std::string_view line) {
  if (const Strings fields = split(line, "=");
      fields.size() == 3 && !fields[1].empty() &&
      line.find_first_of(" <>!~;@/") == std::string_view::npos)
    return std::string(line);
  const std::string_view address = before(line, "#");
  if (!address.ends_with(".conda") &&
      !(address.ends_with(".tar.bz2") && contains(address, "/linux-64/")) &&
      !(address.ends_with(".tar.bz2") && contains(address, "/noarch/")))
    return std::nullopt;
  const Path file(address);
  Strings parts = split(file.name(), "-");
  if (parts.size() < 3) return std::nullopt;
  const std::string version = parts[parts.size() - 2];
  parts.resize(parts.size() - 2);
  return format_text("{}::{}={}=0", file.parent().parent().text(), join(parts, "-"), version);
}

class RequirementsReader {
 public:
  RequirementsReader(const ProjectFileReader& tree, ProjectManifest& manifest)
      : tree_(tree), manifest_(manifest) {}

  Result<> read_file(const Path& file) {
    const auto text = tree_.text_of(file);
    if (!text) return failure_of(text);
    open_.push_back(tree_.machine().followed(file));
    std::string joined;
    int number = 0;
    int first = 0;
    for (const std::string_view line : lines(*text)) {
      ++number;
      if (joined.empty()) first = number;
      const std::string_view code =
          trim(line).starts_with('#') ? "" : trim(before(before(line, " #"), "\t#"));
      joined += format_text("{} ", code.ends_with('\\') ? code.substr(0, code.size() - 1) : code);
      if (code.ends_with('\\')) continue;
      if (auto read = read_line(file, first, std::exchange(joined, {})); !read) return read;
    }
    Result<> rest = read_line(file, first, joined);
    open_.pop_back();
    return rest;
  }

  Result<> read_line(const Path& file, int number, std::string_view text) {
    text = trim(text);
    if (text.empty() || text == "@EXPLICIT") return {};
    const std::string place = tree_.place(file, number);
    if (const auto spec = as_conda_spec(text))
      return manifest_.add_conda_package(tree_.catalog(), *spec, place), Result<>();
    if (text.starts_with('-')) return read_options(file, place, text, false);
    const std::size_t options = start_of_options(text);
    return manifest_.add(tree_, text.substr(0, options), base_of(file, text), place).and_then([&] {
      return read_options(file, place, text.substr(options), true);
    });
  }

 private:
  // pip and uv take a package's path from the working folder, which is the project's top.
  Path base_of(const Path& file, std::string_view text) const {
    const Path from_top = tree_.root() / trim(before(before(text, "["), ";"));
    const bool is_package = tree_.machine().is_file(from_top) ||
                            tree_.machine().is_file(from_top / "setup.py") ||
                            tree_.machine().is_file(from_top / "pyproject.toml");
    return is_package && tree_.holds(from_top) ? tree_.root() : file.parent();
  }

  Result<> include(const Path& file, const std::string& place, bool as_constraints) {
    const Path real = tree_.machine().followed(file);
    if (has(open_, real))
      return bad_input(
          format_text("{} includes {}, which leads back to it", place, tree_.show(file)),
          "Remove one of those includes.");
    if (has(manifest_.files, file.normal())) return {};
    if (manifest_.files.size() == kMostIncludes)
      return bad_input(
          format_text("{} leads to more than {} included files", place, kMostIncludes));
    manifest_.files.push_back(file.normal());
    const auto earlier = std::ssize(manifest_.wanted);
    Result<> read = read_file(file);
    if (!as_constraints) return read;
    manifest_.constraints.insert(manifest_.constraints.end(), manifest_.wanted.begin() + earlier,
                                 manifest_.wanted.end());
    manifest_.wanted.resize(earlier);
    return read;
  }

  Result<> read_options(const Path& file, const std::string& place, std::string_view text,
                        bool follows_requirement) {
    for (text = trim(text); !text.empty();) {
      const std::size_t end = start_of_options(text);
      if (auto read = read_option(file, place, text.substr(0, end), follows_requirement); !read)
        return read;
      text = trim(text.substr(end));
    }
    return {};
  }

  Result<> read_option(const Path& file, const std::string& place, std::string_view text,
                       bool follows_requirement) {
    const std::size_t end = text.starts_with("--")
                                ? std::min(text.find_first_of(" =\t"), text.size())
                                : std::min<std::size_t>(2, text.size());
    const std::string option(text.substr(0, end));
    const std::string value(trim(text.substr(end), " =\t\"'"));
    const bool is_address =
        contains(value, "://") && !value.starts_with('-') && !contains(value, " ");
    const bool is_constraint = option == "-c" || option == "--constraint";
    if (is_constraint || option == "-r" || option == "--requirement") {
      if (is_address)
        return bad_input(
            format_text("{} includes a file from the network, which gpuready does not fetch",
                        place),
            "Save that file in the project, and include it from there.");
      const Path named = file.parent() / replace_all(value, "\\", "/");
      return include(tree_.find(named.parent(), named.name()).value_or(named), place,
                     is_constraint);
    }
    if (option == "-e" || option == "--editable") {
      const bool is_bare = !contains(value, "/") && !value.starts_with('.');
      return manifest_.add(tree_, (is_bare ? "./" : "") + value, base_of(file, value), place)
          .map([&] { manifest_.wanted.back().is_editable = true; });
    }
    using IndexRole = ProjectManifest::IndexRole;
    const bool is_index = has(Strings{"-i", "--index-url", "--pypi-url"}, option);
    if (option == "--hash" && follows_requirement) {
      add_hashes({value}, manifest_.wanted.back(), manifest_);
    } else if (is_index && follows_requirement) {
      manifest_.index_pins.push_back({manifest_.wanted.back().requirement.name, value, place});
    } else if (is_index || option == "--extra-index-url") {
      manifest_.add_source(tree_, is_index ? IndexRole::Main : IndexRole::Extra, value,
                           file.parent(), place);
    } else if (option == "-f" || option == "--find-links") {
      manifest_.add_source(tree_, IndexRole::FindLinks, value, file.parent(), place);
    } else if (option == "--no-index") {
      manifest_.sources.no_index = true;
    } else if (has(kHarmlessOptions, option)) {
      manifest_.changes.push_back(format_text("{}: the option {} is left out.", place, option));
    } else {
      manifest_.refuse(
          place, format_text("has the option {}, which may say where packages come from", option));
    }
    return {};
  }

  const ProjectFileReader& tree_;
  ProjectManifest& manifest_;
  Paths open_;
};

}  // namespace

Result<> read_requirements(const ProjectFileReader& tree, const Path& file,
                           ProjectManifest& manifest) {
  return RequirementsReader(tree, manifest).read_file(file);
}

Result<> read_conda_environment(const ProjectFileReader& tree, const Path& file,
                                ProjectManifest& manifest) {
  const auto text = tree.text_of(file);
  if (!text) return failure_of(text);
  const auto root = parse_yaml(*text);
  if (!root) return bad_input(format_text("{} {}", tree.show(file), root.error().message));
  for (const YamlNode& channel : (*root)["channels"].children) {
    manifest.channels.push_back(channel.value);
    if (!is_public_channel(tree.catalog(), channel.value)) manifest.private_channel = channel.value;
  }
  RequirementsReader pip(tree, manifest);
  for (const YamlNode& item : (*root)["dependencies"].children) {
    for (const YamlNode& line : item["pip"].children) {
      if (auto read = pip.read_line(file, line.line, line.value); !read) return read;
    }
    if (item.value.empty()) continue;
    manifest.add_conda_package(tree.catalog(), item.value, tree.place(file, item.line));
  }
  return {};
}

}  // namespace gpuready
