#include "change/plan/installer_settings.h"

#include "foundation/base/dates.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/installer_files.h"
#include "system/platform/host.h"

namespace gpuready {
namespace {

// pip's options that would send packages elsewhere, or install less than was asked for.
const Strings kRedirectingOptions = words(
    "target prefix root user require-virtualenv require-venv python dry-run no-deps "
    "no-dependencies platform python-version implementation abi isolated");
const Strings kAboutSources = words(
    "index-url pypi-url extra-index-url find-links no-index trusted-host cert client-cert proxy");

std::string pip_variable(const std::string& option) {
  return "PIP_" + upper(replace_all(option, "-", "_"));
}

bool is_on(const std::string& value) { return has(words("1 on t true y yes"), lower(value)); }

Path folder_named(const Machine& machine, const char* variable, const Path& otherwise) {
  const std::string value = machine.value_of(variable);
  return value.empty() ? otherwise : machine.absolute(value);
}

Path users_settings_folder(const Machine& machine) {
  return machine.is_windows()
             ? folder_named(machine, "APPDATA", machine.home() / "AppData/Roaming")
             : folder_named(machine, "XDG_CONFIG_HOME", machine.home() / ".config");
}

Paths systems_settings_folders(const Machine& machine) {
  if (machine.is_windows())
    return {folder_named(machine, "PROGRAMDATA", machine.path(R"(C:\ProgramData)"))};
  return machine.value_of("XDG_CONFIG_DIRS").empty() ? Paths{machine.path("/etc/xdg")}
                                                     : machine.folders_in("XDG_CONFIG_DIRS");
}

// A later one overrides an earlier one.
Paths pip_files(const Machine& machine, const Python& python) {
  const bool windows = machine.is_windows();
  const std::string named = machine.value_of("PIP_CONFIG_FILE");
  if (named == (windows ? "nul" : "/dev/null")) return {};
  const char* name = windows ? "pip.ini" : "pip.conf";
  Paths files;
  for (const Path& folder : systems_settings_folders(machine))
    files.push_back(folder / "pip" / name);
  if (!windows) files.push_back(machine.path("/etc") / name);
  if (named.empty() || !machine.exists(machine.absolute(named))) {
    files.push_back(machine.home() / (windows ? "pip" : ".pip") / name);
    files.push_back(users_settings_folder(machine) / "pip" / name);
  }
  files.push_back(python.prefix / name);
  if (!named.empty()) files.push_back(machine.absolute(named));
  return files;
}

PipOptions options_in_pip_files(const Machine& machine, const Python& python) {
  PipOptions options;
  for (const char* section : {"global", "install"}) {
    PipOptions own;
    for (const Path& file : pip_files(machine, python))
      read_pip_section(machine.text(file), section, own);
    for (const auto& [name, value] : own) {
      if (!value.empty()) options[name] = value;
    }
  }
  return options;
}

PackageSources pip_sources(const Machine& machine, const Python& python) {
  PipOptions options = options_in_pip_files(machine, python);
  for (const std::string& name : kAboutSources) {
    const std::string value = machine.value_of(pip_variable(name));
    if (!value.empty()) options[name] = value;
  }
  return {options["index-url"].empty() ? options["pypi-url"] : options["index-url"],
          words(options["extra-index-url"]),
          words(options["find-links"]),
          is_on(options["no-index"]),
          words(options["trusted-host"]),
          options["cert"],
          options["client-cert"],
          options["proxy"]};
}

// In a file of uv's, a relative path starts at that file.
std::optional<UvSettings> read_uv_file(const Machine& machine, const Path& file) {
  const auto text = machine.read(file, std::size_t{1} << 20U);
  auto settings = text ? parse_uv_settings(*text, file.name() == "pyproject.toml") : std::nullopt;
  if (!settings) return settings;
  const auto locate = [&](std::string& place) {
    if (!place.empty() && !contains(place, "://")) place = file_url(file.parent() / place);
  };
  locate(settings->sources.index);
  std::ranges::for_each(settings->sources.extra_indexes, locate);
  std::ranges::for_each(settings->sources.find_links, locate);
  return settings;
}

struct UvConfigFile {
  Path path;
  UvSettings settings;
  bool is_of_folder = false;  // uv finds it by the current folder, so it may be a stranger's
};

// An earlier one overrides a later one.
std::vector<UvConfigFile> uv_files(const Machine& machine) {
  std::vector<UvConfigFile> found;
  const auto add = [&](const Path& file, bool is_of_folder = false) {
    const auto settings = read_uv_file(machine, file);
    if (settings) found.push_back({file, *settings, is_of_folder});
    return settings.has_value();
  };
  const std::string named = machine.value_of("UV_CONFIG_FILE");
  if (!named.empty()) add(machine.absolute(named));
  if (!named.empty() || is_on(machine.value_of("UV_NO_CONFIG"))) return found;

  for (Path folder = machine.current_folder();; folder = folder.parent()) {
    if (add(folder / "uv.toml", true) || add(folder / "pyproject.toml", true)) break;
    // uv may be able to read what we cannot.
    if (machine.exists(folder / "uv.toml") || machine.exists(folder / "pyproject.toml"))
      found.push_back({folder / "pyproject.toml", {}, true});
    if (folder == folder.parent()) break;
  }
  add(users_settings_folder(machine) / "uv/uv.toml");
  Paths systems = systems_settings_folders(machine);
  if (!machine.is_windows()) systems.push_back(machine.path("/etc"));
  for (const Path& folder : systems) {
    if (add(folder / "uv/uv.toml")) break;
  }
  return found;
}

// In uv's variables an index may have a name: "company=https://...".
std::string without_name(const std::string& index, PackageSources& sources) {
  if (!contains(before(index, "/"), "=")) return index;
  std::string address(after(index, "="));
  sources.index_names[address] = before(index, "=");
  return address;
}

UvSettings uv_settings(const Machine& machine, const std::vector<UvConfigFile>& files,
                       const Path& project) {
  UvSettings settings;
  PackageSources& sources = settings.sources;
  sources.index = without_name(machine.value_of("UV_DEFAULT_INDEX"), sources);
  if (sources.index.empty()) sources.index = machine.value_of("UV_INDEX_URL");
  for (const std::string& index :
       words(machine.value_of("UV_INDEX") + " " + machine.value_of("UV_EXTRA_INDEX_URL")))
    sources.extra_indexes.push_back(without_name(index, sources));
  sources.find_links = words(machine.value_of("UV_FIND_LINKS"), ",");
  settings.is_offline = is_on(machine.value_of("UV_OFFLINE"));
  settings.exclude_newer = machine.value_of("UV_EXCLUDE_NEWER");
  sources.trusted_hosts = words(machine.value_of("UV_INSECURE_HOST"));
  sources.certificate = machine.value_of("SSL_CERT_FILE");
  sources.client_certificate = machine.value_of("SSL_CLIENT_CERT");
  for (const char* name : {"ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy"})
    sources.proxy = machine.variable(name).value_or(sources.proxy);
  for (const auto& [path, file, is_of_folder] : files) {
    sources.index_names.insert(file.sources.index_names.begin(), file.sources.index_names.end());
    settings.is_offline = settings.is_offline || file.is_offline;
    if (is_of_folder && path.parent() == project) continue;
    if (settings.exclude_newer.empty()) settings.exclude_newer = file.exclude_newer;
    if (sources.index.empty()) sources.index = file.sources.index;
    append(sources.extra_indexes, file.sources.extra_indexes);
    append(sources.find_links, file.sources.find_links);
    append(sources.trusted_hosts, file.sources.trusted_hosts);
    sources.no_index = sources.no_index || file.sources.no_index;
    settings.diverts_installs = settings.diverts_installs || file.diverts_installs;
  }
  return settings;
}

// URLs are used because they hold no separator. Missing folders are dropped: pip skips them, but uv
// would fail.
Strings as_urls(const Machine& machine, const Strings& places) {
  Strings urls;
  for (const std::string& place : places) {
    const Path path =
        path_of_url(place, machine.host().path_flavour).value_or(machine.typed_path(place));
    if (contains(place, "://") && !place.starts_with("file:")) {
      urls.push_back(place);
    } else if (machine.exists(path)) {
      urls.push_back(file_url(path));
    }
  }
  return urls;
}

// The settings that only the other installer has. An installer with its own main index borrows no
// package sources.
PackageSources borrowed(const Machine& machine, const PackageSources& own, PackageSources other) {
  if (!own.index.empty() || own.no_index) {
    other.index.clear();
    other.extra_indexes.clear();
    other.find_links.clear();
    other.no_index = false;
  }
  if (!own.extra_indexes.empty()) other.extra_indexes.clear();
  other.find_links = own.find_links.empty() ? as_urls(machine, other.find_links) : Strings();
  if (!own.trusted_hosts.empty()) other.trusted_hosts.clear();
  for (const auto file : {&PackageSources::certificate, &PackageSources::client_certificate}) {
    const Path path = machine.typed_path(other.*file);
    other.*file = (own.*file).empty() && machine.is_file(path) ? path.text() : "";
  }
  if (!own.proxy.empty()) other.proxy.clear();
  return other;
}

void set(VariableChanges& variables, const std::string& name, const std::string& value) {
  if (!value.empty()) variables[name] = with_variables_filled(value);
}

// The installer's own sources, plus those borrowed from the other installer.
PackageSources joined(PackageSources own, const PackageSources& other) {
  if (own.index.empty()) own.index = other.index;
  append(own.extra_indexes, other.extra_indexes);
  append(own.find_links, other.find_links);
  own.no_index = own.no_index || other.no_index;
  return own;
}

bool names_sources(const PackageSources& sources) {
  return sources.names_index() || !sources.find_links.empty();
}

// A project's main index replaces all of the user's, as it does for pip.
PackageSources under_project(PackageSources users, const PackageSources& project) {
  if (!project.index.empty()) {
    users.index = project.index;
    users.extra_indexes.clear();
  }
  for (const auto list : {&PackageSources::extra_indexes, &PackageSources::find_links}) {
    Strings all;
    for (const std::string& each : project.*list) add_once(all, each);
    for (const std::string& each : users.*list) add_once(all, each);
    users.*list = all;
  }
  users.no_index = users.no_index || project.no_index;
  return users;
}

void tell_uv_how_to_connect(const PackageSources& sources, VariableChanges& variables) {
  set(variables, "UV_INSECURE_HOST", join(sources.trusted_hosts, " "));
  set(variables, "SSL_CERT_FILE", sources.certificate);
  set(variables, "SSL_CLIENT_CERT", sources.client_certificate);
  set(variables, "HTTP_PROXY", sources.proxy);
  set(variables, "HTTPS_PROXY", sources.proxy);
}

void tell_uv_where_to_ask(const PackageSources& sources, VariableChanges& variables) {
  const auto named = [&](const std::string& address) {
    const auto name = sources.index_names.find(address);
    return name == sources.index_names.end() ? address
                                             : format_text("{}={}", name->second, address);
  };
  for (const char* name : {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL"})
    variables[name] = std::nullopt;
  Strings extras;
  for (const std::string& each : sources.extra_indexes) extras.push_back(named(each));
  set(variables, "UV_DEFAULT_INDEX", named(sources.index));
  set(variables, "UV_INDEX", join(extras, " "));
  set(variables, "UV_FIND_LINKS", join(sources.find_links, ","));
}

// A folder's file could name a cache, a mirror of Python or an override, none of which the plan
// shows. So uv gets the indexes in variables, and reads at most the user's own file.
void keep_uv_from_files(const std::vector<UvConfigFile>& files, bool has_other_index,
                        VariableChanges& variables) {
  const UvConfigFile* own =
      first_where(files, [](const UvConfigFile& each) { return !each.is_of_folder; });
  const bool may_stay = own != nullptr && !own->settings.diverts_installs &&
                        !(has_other_index && own->settings.sources.names_index());
  variables["UV_CONFIG_FILE"] = may_stay ? std::optional(own->path.text()) : std::nullopt;
  if (!may_stay) variables["UV_NO_CONFIG"] = "1";
}

}  // namespace

std::string InstallerVariablesAndFlags::within_limit(const std::string& day) const {
  return exclude_newer.empty() || day < day_of_exclude_newer(exclude_newer, today())
             ? day
             : exclude_newer;
}

std::string with_variables_filled(std::string_view address) {
  std::string filled;
  while (contains(after(address, "${"), "}")) {
    const std::string name(before(after(address, "${"), "}"));
    filled += before(address, "${");
    filled += platform::variable(name).value_or(format_text("${{{}}}", name));
    address = after(after(address, "${"), "}");
  }
  return filled.append(address);
}

InstallerVariablesAndFlags tuning_for_pip(const Machine& machine, const Python& python,
                                          const ProjectPackageSources& project) {
  VariableChanges variables;
  // A variable cannot switch such an option off, so pip's files are disabled and their other
  // options are passed as variables.
  const PipOptions in_files = options_in_pip_files(machine, python);
  if (std::ranges::any_of(kRedirectingOptions,
                          [&](const auto& name) { return in_files.contains(name); })) {
    variables["PIP_CONFIG_FILE"] = machine.is_windows() ? "nul" : "/dev/null";
    for (const auto& [name, value] : in_files) {
      if (machine.value_of(pip_variable(name)).empty()) variables[pip_variable(name)] = value;
    }
  }
  for (const std::string& name : kRedirectingOptions) variables[pip_variable(name)] = std::nullopt;

  const PackageSources own = pip_sources(machine, python);
  UvSettings of_uv = uv_settings(machine, uv_files(machine), project.folder);
  PackageSources& uvs = of_uv.sources;
  uvs.no_index = uvs.no_index || of_uv.is_offline;
  // uv asks the public index only for what its other indexes lack, and pip would ask it always.
  if (uvs.index.empty() && !uvs.extra_indexes.empty()) uvs.index = uvs.extra_indexes.back();
  const PackageSources sources = borrowed(machine, own, uvs);
  const PackageSources users = joined(own, sources);
  const PackageSources asked = under_project(users, project.sources);
  set(variables, "PIP_INDEX_URL", asked.index);
  // pip treats an empty variable as unset, and would use its files again.
  set(variables, "PIP_EXTRA_INDEX_URL",
      asked.extra_indexes.empty() && !own.extra_indexes.empty() ? asked.index
                                                                : join(asked.extra_indexes, " "));
  if (asked.find_links != own.find_links)
    set(variables, "PIP_FIND_LINKS", join(as_urls(machine, asked.find_links), " "));
  set(variables, "PIP_NO_INDEX", asked.no_index ? "1" : "");
  set(variables, "PIP_TRUSTED_HOST", join(sources.trusted_hosts, " "));
  if (sources.names_index()) {
    set(variables, "PIP_CERT", sources.certificate);
    set(variables, "PIP_CLIENT_CERT", sources.client_certificate);
  }
  return {.variables = variables, .names_index = users.names_index(), .asked = asked};
}

InstallerVariablesAndFlags tuning_for_uv(const Machine& machine, const Python& python,
                                         const ProjectPackageSources& project) {
  const std::vector<UvConfigFile> files = uv_files(machine);
  std::vector<UvConfigFile> heeded = files;
  if (project.is_only_read)
    std::erase_if(heeded, [](const auto& each) { return each.is_of_folder; });
  const UvSettings own = uv_settings(machine, heeded, project.folder);
  PackageSources told = own.sources;
  told.no_index = told.no_index || own.is_offline;
  const PackageSources sources = borrowed(machine, told, pip_sources(machine, python));
  const PackageSources users = joined(own.sources, sources);
  InstallerVariablesAndFlags tuning{
      .variables = {{"UV_TORCH_BACKEND", std::nullopt}, {"UV_NO_WRAP", "1"}},
      .names_index = users.names_index() || own.is_offline,
      .asked = under_project(users, project.sources),
      .exclude_newer = own.exclude_newer == "false" ? "" : own.exclude_newer};
  tuning.no_index = tuning.asked.no_index;
  if (own.diverts_installs || names_sources(project.sources) ||
      std::ranges::any_of(files, &UvConfigFile::is_of_folder)) {
    keep_uv_from_files(files, !project.sources.index.empty(), tuning.variables);
    set(tuning.variables, "UV_EXCLUDE_NEWER", tuning.exclude_newer);
    set(tuning.variables, "UV_OFFLINE", own.is_offline ? "1" : "");
    tell_uv_how_to_connect({.trusted_hosts = own.sources.trusted_hosts}, tuning.variables);
    tell_uv_where_to_ask(tuning.asked, tuning.variables);
  } else if (names_sources(sources)) {
    tell_uv_where_to_ask(tuning.asked, tuning.variables);
  }
  tell_uv_how_to_connect(sources, tuning.variables);
  // pip takes the best version on any index, and its settings were written for that.
  if (!sources.extra_indexes.empty() && !machine.variable("UV_INDEX_STRATEGY"))
    tuning.variables["UV_INDEX_STRATEGY"] = "unsafe-best-match";
  return tuning;
}

Strings conda_forge_channels(const Machine& machine, const Path& conda, const Path& prefix) {
  Strings channels = words(machine.value_of("CONDA_CHANNELS"), ", ");
  Paths files = {machine.absolute(machine.value_of("CONDARC")),
                 machine.absolute(machine.value_of("MAMBARC"))};
  const Path home = machine.home();
  for (const Path& folder :
       {prefix, home, home / ".conda",
        folder_named(machine, "XDG_CONFIG_HOME", home / ".config") / "conda",
        folder_named(machine, "MAMBA_ROOT_PREFIX", home / ".mamba"), conda.parent().parent(),
        machine.path(machine.is_windows() ? R"(C:\ProgramData\conda)" : "/etc/conda")}) {
    for (const char* name : {".condarc", "condarc", ".mambarc"}) files.push_back(folder / name);
    for (const std::string& name : machine.list(folder / "condarc.d"))
      files.push_back(folder / "condarc.d" / name);
  }
  for (const Path& file : files) {
    for (const std::string& channel : channels_in_condarc(machine.text(file)))
      add_once(channels, channel);
  }
  std::erase(channels, "nodefaults");
  const auto is_address = [](const std::string& channel) { return contains(channel, "://"); };
  for (const std::string& channel : channels) {
    if (is_address(channel) && contains(channel, "conda-forge")) return {channel};
  }
  // A user who lists only URLs wants no request to go elsewhere.
  return !channels.empty() && std::ranges::all_of(channels, is_address) ? channels
                                                                        : Strings{"conda-forge"};
}

}  // namespace gpuready
