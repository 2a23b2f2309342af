#include "foundation/formats/installer_files.h"

#include "foundation/base/dates.h"
#include "foundation/formats/toml.h"
#include "foundation/formats/yaml.h"

namespace gpuready {
namespace {

using Node = toml::node_view<const toml::node>;

Strings texts_in(Node node) {
  Strings texts;
  if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) texts.push_back(item.value_or(std::string()));
  }
  return texts;
}

void read_uv_table(Node table, UvSettings& settings) {
  PackageSources& sources = settings.sources;
  sources.index = table["index-url"].value_or(sources.index);
  sources.no_index = table["no-index"].value_or(sources.no_index);
  settings.is_offline = table["offline"].value_or(settings.is_offline);
  settings.exclude_newer = table["exclude-newer"].value_or(settings.exclude_newer);
  for (const auto& [key, list] : {std::pair("extra-index-url", &sources.extra_indexes),
                                  std::pair("find-links", &sources.find_links),
                                  std::pair("allow-insecure-host", &sources.trusted_hosts)}) {
    for (std::string& text : texts_in(table[key])) list->push_back(std::move(text));
  }
  for (std::size_t number = 0; const Node index = table["index"][number]; ++number) {
    const std::string url = index["url"].value_or(std::string());
    if (url.empty() || index["explicit"].value_or(false)) continue;
    if (index["name"]) sources.index_names[url] = index["name"].value_or(std::string());
    if (index["default"].value_or(false)) {
      sources.index = url;
    } else {
      (index["format"] == "flat" ? sources.find_links : sources.extra_indexes).push_back(url);
    }
  }
}

}  // namespace

std::string pip_option_name(std::string_view written) {
  written = trim(written);
  consume(written, "--");
  return replace_all(lower(written), "_", "-");
}

void read_pip_section(std::string_view text, std::string_view section, PipOptions& options) {
  bool is_wanted = false;
  std::string name;
  std::size_t names_indent = 0;
  for (const std::string_view line : lines(text)) {
    const std::string_view content = trim(line);
    if (content.empty() || content[0] == '#' || content[0] == ';') continue;
    const std::size_t indent = line.find_first_not_of(" \t");
    const std::size_t sign = content.find_first_of("=:");
    if (!name.empty() && indent > names_indent) {
      if (is_wanted) options[name] = trim(options[name] + "\n" + std::string(content));
    } else if (content[0] == '[') {
      is_wanted = before(content.substr(1), "]") == section;
      name.clear();
    } else if (sign != std::string_view::npos) {
      name = pip_option_name(content.substr(0, sign));
      names_indent = indent;
      if (is_wanted) options[name] = trim(content.substr(sign + 1));
    }
  }
}

std::optional<UvSettings> parse_uv_settings(std::string_view text, bool is_pyproject) try {
  const toml::table document = toml::parse(text);
  const Node table = is_pyproject ? document["tool"]["uv"] : Node(document);
  if (!table.is_table()) return std::nullopt;
  UvSettings settings;
  read_uv_table(table, settings);
  const Node pip = table["pip"];
  read_uv_table(pip, settings);
  settings.diverts_installs = pip["target"] || pip["prefix"] || pip["no-deps"].value_or(false) ||
                              pip["python-platform"] || pip["python-version"] ||
                              pip["torch-backend"] || table["torch-backend"];
  return settings;
} catch (const toml::parse_error&) {
  return std::nullopt;  // uv will say what is wrong with it
}

std::string day_of_exclude_newer(std::string_view value, const std::string& today) {
  constexpr std::size_t kDayLength = 10;
  if (value.size() >= kDayLength && value[4] == '-')
    return std::string(value.substr(0, kDayLength));
  const std::string span = lower(value);
  const Strings numbers = words(span, " ,-+abcdefghijklmnopqrstuvwxyz");
  const Strings units = words(trim(span, " p-+"), " ,0123456789");
  const auto first = units.begin() + (!units.empty() && units[0] == "t" ? 1 : 0);
  int hours = 0;
  for (auto unit = first; unit != units.end() && unit - first < std::ssize(numbers); ++unit) {
    const int number = std::clamp(to_int(numbers[unit - first]).value_or(0), 0, 100000);
    const char letter = unit->front();
    hours += letter == 'w'   ? number * 168
             : letter == 'd' ? number * 24
             : letter == 'h' ? number
                             : 1;
    hours = std::min(hours, 1000000);
  }
  return days_after(today, -((hours + 23) / 24));
}

Strings channels_in_condarc(std::string_view text) {
  // conda itself will say what is wrong with a file that cannot be read.
  const YamlNode root = parse_yaml(text).value_or(YamlNode());
  Strings channels;
  for (const YamlNode& channel : root["channels"].children) {
    if (!channel.value.empty()) channels.push_back(channel.value);
  }
  return channels;
}

}  // namespace gpuready
