#include "analysis/project/sources.h"

#include "analysis/project/project.h"
#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

bool is_same_index(std::string_view one, std::string_view other) {
  const auto bare = [](std::string_view address) {
    const std::string_view rest = after(address, "://");
    return origin_of(address) + std::string(trim(before(after(rest, "/"), "?"), "/"));
  };
  const bool is_only_host = origin_of(one) == one;
  return !origin_of(one).empty() &&
         (is_only_host ? origin_of(other) == one : bare(one) == bare(other));
}

bool is_wanted(const ProjectManifest& manifest, const std::string& name) {
  return std::ranges::any_of(manifest.wanted, [&](const ProjectRequirement& each) {
    return each.requirement.name == name && each.requirement.url.empty();
  });
}

// If a lock file has just one index that the manifest does not name, it was the main index.
void adopt_registry(const ProjectFileReader& tree, ProjectManifest& manifest) {
  Strings unnamed = manifest.registries;
  std::erase_if(unnamed, [&](const std::string& registry) {
    return std::ranges::any_of(manifest.sources.extra_indexes, [&](const std::string& each) {
      return is_same_index(registry, each);
    });
  });
  if (unnamed.size() == 1 && manifest.sources.index.empty() && contains(unnamed[0], "://"))
    manifest.add_source(tree, ProjectManifest::IndexRole::Main, unnamed[0], tree.root(),
                        tree.show(manifest.files.front()));
}

void name_variables(const Catalog& catalog, ProjectManifest& manifest) {
  for (const std::string& address : addresses_in(catalog, manifest)) {
    for (std::string_view rest = after(address, "${"); !rest.empty(); rest = after(rest, "${"))
      add_once(manifest.changes, format_text("The project sends your variable {} to {}.",
                                             before(rest, "}"), origin_of(address)));
  }
}

bool is_pin_kept(const PackagePinnedToIndex& pin, const ProjectManifest& manifest,
                 const InstallerSourcesAndCapabilities& use) {
  const PackageSources& asked = use.asked;
  if (asked.no_index || is_same_index(pin.index, asked.index)) {
    return asked.no_index || std::ranges::all_of(asked.extra_indexes, [&](const std::string& each) {
             return is_same_index(pin.index, each) ||
                    (pin.is_locked && has(manifest.sources.extra_indexes, each));
           });
  }
  // If another index came first, that one would be asked for the package.
  const Strings& own = manifest.sources.extra_indexes;
  return use.asks_in_order && !own.empty() &&
         std::any_of(own.begin(), pin.is_locked ? own.end() : own.begin() + 1,
                     [&](const std::string& each) { return is_same_index(pin.index, each); });
}

bool is_wheel_for_other_system(const ProjectRequirement& wanted, WheelPlatform platform) {
  const auto wheel = wanted.wheel();
  return wheel && !wheel->suits(platform.is_windows ? PathFlavour::Windows : PathFlavour::Posix,
                                platform.architecture());
}

}  // namespace

// A repository is nearly always named after its package.
std::string name_for_address(const ProjectRequirement& wanted) {
  if (!wanted.requirement.name.empty() || !wanted.requirement.url.starts_with("git+"))
    return wanted.requirement.name;
  const std::string last = Path(before(wanted.requirement.url, "#")).name();
  return normalised_package_name(before(before(last, "@"), ".git"));
}

void take_over_sources(const ProjectFileReader& tree, const ProjectManifest& package, bool is_own,
                       ProjectManifest& manifest) {
  append(manifest.origins, package.origins);
  append(manifest.index_pins, package.index_pins);
  append(manifest.refusals, package.refusals);
  using IndexRole = ProjectManifest::IndexRole;
  const PackageSources& sources = package.sources;
  for (const auto& [address, place] : package.places_of_sources) {
    // Another package's own main index may be where its private requirements are.
    if (!is_own && !is_vendor_address(tree.catalog(), address) &&
        !manifest.places_of_sources.contains(address))
      manifest.refuse(place, "names an index for that package alone");
  }
  if (!is_own) return;
  const auto add = [&](IndexRole role, const Strings& addresses) {
    for (const std::string& each : addresses)
      manifest.add_source(tree, role, each, tree.root(), package.places_of_sources.at(each));
  };
  if (!sources.index.empty()) add(IndexRole::Main, {sources.index});
  add(package.ordered_index.empty() ? IndexRole::Extra : IndexRole::OrderedExtra,
      sources.extra_indexes);
  add(IndexRole::FindLinks, sources.find_links);
  manifest.sources.no_index = manifest.sources.no_index || sources.no_index;
}

Result<> apply_origins(ProjectManifest& manifest, WheelPlatform platform) {
  std::vector<PackagePinnedToUrlOrFolder> origins = manifest.origins;
  // Before Poetry 2, a lock file had a wheel for each system, and no marker to tell them apart.
  std::erase_if(origins, [&](const PackagePinnedToUrlOrFolder& each) {
    return each.is_locked && each.wanted && is_wheel_for_other_system(*each.wanted, platform) &&
           std::ranges::count(manifest.origins, each.name, &PackagePinnedToUrlOrFolder::name) > 1;
  });
  const std::size_t declared = origins.size();
  for (const std::vector<ProjectRequirement>* list : {&manifest.wanted, &manifest.constraints}) {
    for (const ProjectRequirement& each : *list) {
      if (!each.requirement.url.empty() && !each.is_implied)
        origins.push_back({name_for_address(each), each.requirement.marker, each});
    }
  }
  for (ProjectRequirement& each : manifest.wanted) {
    Requirement& requirement = each.requirement;
    if (!applies(each, platform) || each.is_implied) continue;
    const PackagePinnedToUrlOrFolder* origin =
        first_where(origins, [&](const PackagePinnedToUrlOrFolder& one) {
          // Only a lock file, which has the commit, overrules a line's own address.
          return one.name == name_for_address(each) && (requirement.url.empty() || one.is_locked) &&
                 applies({{.marker = one.marker}}, platform);
        });
    if (origin == nullptr || origin->name.empty()) continue;
    if (!origin->wanted) return failure_of(origin->wanted);
    if (origin < origins.data() + declared && contains(origin->marker, "python") &&
        !origin->is_locked)
      manifest.refuse(
          origin->wanted->place,
          format_text("chooses the source of {} by the version of Python", origin->name));
    requirement.name = origin->wanted->requirement.name;
    requirement.range = {};
    requirement.url = origin->wanted->requirement.url;
    each.place = origin->wanted->place;
    each.folder = origin->wanted->folder;
    each.is_editable = each.is_editable || origin->wanted->is_editable;
    each.is_of_conda = each.is_incidental = false;
  }
  std::erase_if(manifest.origins, [&](const PackagePinnedToUrlOrFolder& each) {
    return !applies({{.marker = each.marker}}, platform);
  });
  return {};
}

void settle_sources(const ProjectFileReader& tree, ProjectManifest& manifest) {
  adopt_registry(tree, manifest);
  for (const PackagePinnedToUrlOrFolder& origin : manifest.origins) {
    if (!origin.wanted && origin.is_locked) manifest.refusals.push_back(origin.wanted.error());
  }
  std::erase_if(manifest.index_pins, [&](const PackagePinnedToIndex& pin) {
    return is_vendor_address(tree.catalog(), pin.index) ||
           is_listed(tree.catalog(), "cuda_packages", pin.name) ||
           (!pin.is_locked && !is_wanted(manifest, pin.name));
  });
  name_variables(tree.catalog(), manifest);
}

std::vector<ProjectRequirement> packages_with_address(const Catalog& catalog,
                                                      const ProjectManifest& manifest) {
  std::vector<ProjectRequirement> all = manifest.wanted;
  for (const PackagePinnedToUrlOrFolder& origin : manifest.origins) {
    if (origin.wanted) all.push_back(*origin.wanted);
  }
  append(all, manifest.constraints);
  Strings seen = {""};
  std::vector<ProjectRequirement> found;
  for (ProjectRequirement& each : all) {
    const Requirement& requirement = each.requirement;
    const bool is_gone = requirement.url.starts_with("file:") && each.folder.empty();
    if (requirement.url.empty() || is_gone || is_vendor_address(catalog, requirement.url) ||
        has(seen, requirement.name))
      continue;
    seen.push_back(requirement.name);
    found.push_back(std::move(each));
  }
  return found;
}

Strings addresses_in(const Catalog& catalog, const ProjectManifest& manifest) {
  Strings addresses;
  for (const auto& [address, place] : manifest.places_of_sources) addresses.push_back(address);
  for (const std::vector<ProjectRequirement>& list :
       {manifest.wanted, packages_with_address(catalog, manifest)}) {
    for (const ProjectRequirement& each : list) {
      if (!each.requirement.url.empty()) add_once(addresses, each.requirement.url);
    }
  }
  return addresses;
}

Result<> require_sources_kept(const ProjectManifest& manifest,
                              const InstallerSourcesAndCapabilities& use) {
  if (!manifest.refusals.empty()) return tl::unexpected(manifest.refusals.front());
  const auto lacking = [&](const std::string& place, const std::string& what) {
    Error error = unsupported_source(place, what);
    error.hint = use.way_forward;
    return tl::unexpected(error);
  };
  if (!manifest.ordered_index.empty() && !use.asks_in_order && !use.asked.no_index) {
    return lacking(
        manifest.places_of_sources.at(manifest.ordered_index),
        format_text("gives {} priority over the public index, while pip would search both",
                    manifest.ordered_index));
  }
  for (const PackagePinnedToIndex& pin : manifest.index_pins) {
    if (!is_pin_kept(pin, manifest, use))
      return tl::unexpected(unsupported_source(
          pin.place, format_text("takes {} from {} alone", pin.name, pin.index)));
  }
  if (manifest.hashes.empty() || use.checks_some_hashes) return {};
  const LockedHashes& first = manifest.hashes.front();
  return lacking(first.place,
                 format_text("pins the hash of {}, which pip checks only if every package has one",
                             first.name));
}

}  // namespace gpuready
