// Which indexes an install in an image asks.
#pragma once

#include "analysis/image/environments.h"

namespace gpuready {

// "cu118" in .../whl/cu118 and .../whl/cpu/torch_stable.html. Nullopt for any other index.
std::optional<std::string> build_in(const std::string& address);
// A main index comes before the usual one, and the others add to it.
void add_source(const Catalog& catalog, const std::string& address, bool is_main,
                ImageInstall& install);
// For an index that replaces the usual one for all packages.
void add_main_index(const Catalog& catalog, const std::string& address, ImageInstall& install);
void add_sources(const Catalog& catalog, const PackageSources& sources, ImageInstall& install);
// `sets` are the extras and groups that are installed. False if several indexes apply to one
// package.
bool keep_chosen_indexes(ProjectManifest& manifest, const Strings& sets);

}  // namespace gpuready
