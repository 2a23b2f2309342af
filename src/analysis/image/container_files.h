// doctor on a Dockerfile, a Compose file or a devcontainer.json.
#pragma once

#include "analysis/image/replay.h"
#include "analysis/resolve/target.h"

namespace gpuready {

// Goes by the file's name only.
bool is_container_file(const Path& file);

struct ContainerFileCheckOptions {
  TargetMachine target;
  std::map<std::string, std::string> build_arguments;
  Strings ignored;
  ImageSolver solver;
  RepositoryFetcher repositories;
  bool gpu_is_default = false;  // this host gives every container its GPUs
};

Result<Report> check_container_file(const Machine& machine, const Path& file,
                                    const Frameworks& known,
                                    const ContainerFileCheckOptions& query);

}  // namespace gpuready
