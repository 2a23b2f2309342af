// What cuDNN's files say of their version, and how its main library finds its parts.
#pragma once

#include <map>

#include "system/loader/process_image.h"

namespace gpuready {

Version version_of_cudnn_part(const Machine& machine, const Path& file, const std::string& soname);
// For cuDNN 7, which is one file.
Version version_of_whole_cudnn(const Machine& machine, const Path& file);

// On Linux, cuDNN 9 asks for a part as .so.9.3.0, as .so.9.3, as .so.9 and last as .so. So NVIDIA's
// archive finds its own parts wherever they are, and a wheel can fall back on the system's.
// Source: cuDNN 9.19 under LD_DEBUG, and the same names in each wheel from 9.0 to 9.29.
class CudnnPartLoader {
 public:
  CudnnPartLoader(const Machine& machine, Strings parts)
      : machine_(machine), parts_(std::move(parts)) {}

  bool takes(const std::string& soname) const;
  // Gives the failures of the soname, if no name loads.
  std::vector<SimulatedLoaderError> open(SimulatedProcess& image, const std::string& part,
                                         std::size_t main);

 private:
  Strings versions_asked_by(const Path& opener) const;

  const Machine& machine_;
  Strings parts_;
  std::map<std::size_t, Strings> versions_;  // those that are still worth a search, by opener
};

}  // namespace gpuready
