// The public Git repositories that a Dockerfile clones, or installs a package from.
#pragma once

#include "foundation/base/path.h"
#include "foundation/base/result.h"
#include "model/catalog/catalog.h"

namespace gpuready {

struct PublicRepository {
  std::string name;      // "github.com/owner/name"
  std::string revision;  // empty for the default branch
  std::string subfolder;
};

// Takes what `git clone` does, pip's git+https addresses, and GitHub's archives. Nullopt for any
// host but the well-known public ones, so that no Dockerfile can point gpuready at another server.
std::optional<PublicRepository> public_repository(const Catalog& catalog, std::string_view address);
// Whether git can only take it for a branch, a tag or a commit.
bool is_plain_revision(std::string_view word);

struct RepositoryFetcher {
  Path folder;  // that holds all copies
  // Gives the top of a copy that has the repository's manifests and scripts.
  std::function<Result<Path>(const PublicRepository&)> fetch;
};

}  // namespace gpuready
