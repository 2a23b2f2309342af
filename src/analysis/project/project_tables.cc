#include "analysis/project/project_tables.h"

#include <set>

#include "foundation/base/dates.h"
#include "foundation/base/lists.h"
#include "foundation/base/name_sets.h"
#include "foundation/formats/requirement.h"

namespace gpuready {
namespace {

// Entries are "key" or "key=value". A key may start or end with a star, and the first match counts.
class WordList {
 public:
  explicit WordList(std::string_view text) : entries_(words(text)) {
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      const std::string_view key = before(entries_[index], "=");
      if (key.starts_with('*') || key.ends_with('*')) {
        patterns_.push_back(index);
      } else {
        exact_.emplace(key, index);
      }
    }
  }

  const std::string* entry_for(std::string_view word) const {
    const auto found = exact_.find(word);
    const std::size_t exact = found == exact_.end() ? entries_.size() : found->second;
    for (const std::size_t index : patterns_) {
      if (index > exact) break;
      const std::string_view key = before(entries_[index], "=");
      if (key.ends_with('*') ? word.starts_with(key.substr(0, key.size() - 1))
                             : word.ends_with(key.substr(1)))
        return &entries_[index];
    }
    return found == exact_.end() ? nullptr : &entries_[exact];
  }

 private:
  Strings entries_;
  NameMap<std::size_t> exact_;
  std::vector<std::size_t> patterns_;
};

}  // namespace

const CatalogTableFile& project_tables(const Catalog& catalog) { return catalog["projects"]; }

const CatalogRow* variable_row(const Catalog& catalog, std::string_view variable) {
  return first_where(project_tables(catalog)["variable"],
                     [&](const CatalogRow& each) { return each.text("name") == variable; });
}

const CatalogRow* name_row(const Catalog& catalog, std::string_view name) {
  const auto& rows = catalog.cached([&] {
    NameMap<const CatalogRow*> all;
    for (const CatalogRow& row : project_tables(catalog)["name"]) {
      for (const std::string& each : words(row.text("names")))
        all[row.text("module") + "." + each] = &row;
    }
    return all;
  });
  for (std::size_t end = name.size(); end != std::string_view::npos && end > 0;
       end = name.rfind('.', end - 1)) {
    if (const auto found = rows.find(name.substr(0, end)); found != rows.end())
      return found->second;
  }
  return nullptr;
}

bool is_watched_module(const Catalog& catalog, std::string_view module) {
  const auto& modules = catalog.cached([&] {
    Strings all = {"os"};
    for (const CatalogRow& row : project_tables(catalog)["name"]) add_once(all, row.text("module"));
    return all;
  });
  return has(modules, module);
}

bool is_framework_module(const Catalog& catalog, std::string_view module) {
  return std::ranges::any_of(project_tables(catalog)["name"], [&](const CatalogRow& row) {
    return row.text("module") == module && !row.text("framework").empty();
  });
}

bool is_listed(const Catalog& catalog, std::string_view list, std::string_view word) {
  return listed_value(catalog, list, word).has_value();
}

std::optional<std::string> listed_value(const Catalog& catalog, std::string_view list,
                                        std::string_view word) {
  const WordList& entries =
      catalog.cached([&] { return WordList(project_tables(catalog)["lists"].front().text(list)); },
                     std::string(list));
  const std::string* entry = entries.entry_for(word);
  if (entry == nullptr) return std::nullopt;
  return std::string(contains(*entry, "=") ? after(*entry, "=") : word);
}

std::optional<std::string> package_with_module(const Catalog& catalog, std::string_view module) {
  const auto package = listed_value(catalog, "modules", module);
  return package ? package : listed_value(catalog, "more_modules", module);
}

bool is_widely_used(const Catalog& catalog, const std::string& package) {
  const auto& packages = catalog.cached([&] {
    std::set<std::string> names;
    for (const std::string& entry : words(project_tables(catalog)["lists"].front().text("modules")))
      names.insert(normalised_package_name(contains(entry, "=") ? after(entry, "=") : entry));
    return names;
  });
  return packages.contains(package);
}

std::string value_from(std::string_view steps, const Version& version) {
  std::string value;
  for (const std::string& step : words(steps)) {
    if (Version::parse(before(step, "=")) <= version) value = after(step, "=");
  }
  return value;
}

std::string usual_package_name(const Catalog& catalog, const std::string& name) {
  return listed_value(catalog, "renamed", name).value_or(name);
}

const CatalogRow* era_row(const Catalog& catalog, const std::string& framework) {
  return first_where(project_tables(catalog)["era"],
                     [&](const CatalogRow& row) { return row.text("framework") == framework; });
}

bool allows_python(const VersionRange& range, const Version& python) {
  return range.allows({3, python.minor_number(), 0}) ||
         range.allows({3, python.minor_number(), 99}) ||
         range.floor().value_or(Version()).first(2) == python.first(2);
}

bool python_had_wheels_by(const Catalog& catalog, const Version& python, const std::string& day) {
  constexpr int kDaysUntilWheels = 120;
  const auto released = listed_value(catalog, "python_releases", python.first(2).text());
  return released && days_after(*released + "-01", kDaysUntilWheels) <= day;
}

std::vector<Version> pythons_to_fetch(const Catalog& catalog) {
  std::vector<Version> versions;
  for (const std::string& entry :
       words(project_tables(catalog)["lists"].front().text("python_releases")))
    versions.insert(versions.begin(), Version::parse(before(entry, "=")).value());
  versions.erase(versions.begin());  // many packages have no wheels for the newest yet
  return versions;
}

}  // namespace gpuready
