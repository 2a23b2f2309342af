// Copies of public repositories, for reading what their packages ask for.
#pragma once

#include "analysis/image/repositories.h"
#include "system/machine/machine.h"

namespace gpuready {

// The copies go with the last copy of the fetcher. git sends no credentials, and runs nothing that
// a repository holds.
Result<RepositoryFetcher> git_fetcher(const Machine& machine);

}  // namespace gpuready
