#include "foundation/formats/pylock.h"

#include "foundation/base/format.h"
#include "foundation/formats/requirement.h"
#include "foundation/formats/toml.h"

namespace gpuready {

std::optional<std::vector<SolvedPackage>> parse_pylock(std::string_view text) {
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
  std::vector<SolvedPackage> packages;
  const toml::array none;
  const toml::array* listed = table["packages"].as_array();
  for (const toml::node& entry : listed == nullptr ? none : *listed) {
    const toml::node_view<const toml::node> fields(entry);
    const auto version = Version::parse(fields["version"].value_or(std::string()));
    const std::string name = name_in(fields["name"].value_or(std::string()));
    if (!version || name.empty()) return std::nullopt;
    const bool is_named_wheel =
        before(fields["archive"]["url"].value_or(std::string()), "#").ends_with(".whl");
    const auto wheel = is_named_wheel ? fields["archive"] : fields["wheels"][0];
    const auto file = wheel ? wheel : fields["sdist"];
    const auto time = file["upload-time"].value<toml::date_time>();
    packages.push_back(
        {name, *version, static_cast<bool>(wheel), file["size"].value_or(std::uint64_t{0}),
         time ? format_text("{:04}-{:02}-{:02}", time->date.year, time->date.month, time->date.day)
              : "",
         wheel["url"].value_or(std::string())});
  }
  return packages;
}

std::string as_pylock(const std::vector<SolvedPackage>& packages) {
  std::string text = "lock-version = \"1.0\"\ncreated-by = \"gpuready\"\n";
  for (const SolvedPackage& each : packages) {
    text += format_text("[[packages]]\nname = \"{}\"\nversion = \"{}\"\n", each.name,
                        each.version.text());
  }
  return text;
}

}  // namespace gpuready
