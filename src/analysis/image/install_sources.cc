#include "analysis/image/install_sources.h"

#include "analysis/image/base_image.h"
#include "analysis/project/project.h"
#include "analysis/project/sources.h"
#include "foundation/base/lists.h"
#include "foundation/formats/shell_script.h"

namespace gpuready {

std::optional<std::string> build_in(const std::string& address) {
  if (!contains(address, "/whl") || contains(address, "pyg") || contains(address, "github.io") ||
      contains(address, "flashinfer"))
    return std::nullopt;
  for (const std::string& part : is_computed(address) || contains(address, "nightly")
                                     ? Strings()
                                     : words(after(address, "/whl/"), "/")) {
    if (part == "cpu" || part == "xpu" || part.starts_with("rocm") ||
        (part.starts_with("cu") && to_int(part.substr(2))))
      return part;
  }
  return "";
}

void add_source(const Catalog& catalog, const std::string& address, bool is_main,
                ImageInstall& install) {
  if (address.empty()) return;
  install.has_second_source = install.has_second_source || !is_main;
  if (const auto build = is_computed(address) ? "" : build_in(address)) {
    const bool is_second = install.source == InstallSource::AlsoBuildIndex ||
                           install.source == InstallSource::OnlyBuildIndex;
    install.build = is_second && !is_main && install.build != *build ? "" : *build;
    install.source = is_main ? InstallSource::OnlyBuildIndex : InstallSource::AlsoBuildIndex;
    return;
  }
  const bool is_public =
      has_word_from_image_list(catalog, "mirrors", address) ||
      (words(origin_of(address), "/.").size() == 3 && contains(address, "//pypi."));
  install.has_usual_extra_index = install.has_usual_extra_index || (is_public && !is_main);
  if (is_public && install.source == InstallSource::OnlyBuildIndex)
    install.source = is_main ? InstallSource::Usual : InstallSource::AlsoBuildIndex;
  if (!is_public && is_main) install.source = InstallSource::OnlyOther;
  if (!is_public && install.source == InstallSource::Usual)
    install.source = InstallSource::AlsoOther;
}

void add_main_index(const Catalog& catalog, const std::string& address, ImageInstall& install) {
  add_source(catalog, address, true, install);
  if (!address.empty()) install.lacks_usual_index = install.source == InstallSource::OnlyBuildIndex;
}

// A project may name an index for each system or extra. Its lock file then has a build from each.
bool keep_chosen_indexes(ProjectManifest& manifest, const Strings& sets) {
  const std::vector<PackagePinnedToIndex> all = manifest.index_pins;
  std::erase_if(manifest.index_pins, [&](const PackagePinnedToIndex& pin) {
    return !applies({{.marker = pin.marker}}, {}) ||
           (!pin.only_with.empty() && !has(sets, pin.only_with));
  });
  for (const PackagePinnedToIndex& pin : all) {
    Strings builds;
    for (const PackagePinnedToIndex& each : manifest.index_pins) {
      if (each.name == pin.name) add_once(builds, build_in(each.index).value_or("?"));
    }
    if (builds.size() > 1) return false;
    const std::string chosen = builds.empty() ? "" : builds.front();
    const auto is_of = [&](bool chosen_build) {
      return [&, chosen_build](const ProjectRequirement& each) {
        const std::string label = each.requirement.range.floor().value_or(Version()).label();
        return each.requirement.name == pin.name && (label == chosen) == chosen_build;
      };
    };
    if (manifest.is_locked && std::ranges::any_of(manifest.constraints, is_of(true)))
      std::erase_if(manifest.constraints, is_of(false));
  }
  return true;
}

void add_sources(const Catalog& catalog, const PackageSources& sources, ImageInstall& install) {
  add_main_index(catalog, sources.index, install);
  for (const std::string& each : sources.extra_indexes) add_source(catalog, each, false, install);
  for (const std::string& each : sources.find_links) add_source(catalog, each, false, install);
}

}  // namespace gpuready
