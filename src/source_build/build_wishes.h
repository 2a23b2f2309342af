// What the user asks of a build: the options of `build`, and all that a recipe repeats.
#pragma once

#include <array>

#include "base/result.h"
#include "base/text.h"

namespace gpuready {

// Each text is empty where nothing was asked.
struct BuildWishes {
  std::string python;
  std::string cuda;   // a folder or a version
  std::string cudnn;  // an archive or a folder
  std::string toolchain;
  std::string bazel;
  std::string compiler;  // "nvcc" or "clang"
  std::string host_compiler;
  std::string capabilities;
  bool native = false;
  bool tensorrt = false;
  Strings configs;
  Strings bazel_arguments;

  bool operator==(const BuildWishes&) const = default;
};

// With their names in a recipe.
inline constexpr std::array kWishTexts = {std::pair("python", &BuildWishes::python),
                                          std::pair("cuda", &BuildWishes::cuda),
                                          std::pair("cudnn", &BuildWishes::cudnn),
                                          std::pair("toolchain", &BuildWishes::toolchain),
                                          std::pair("bazel", &BuildWishes::bazel),
                                          std::pair("compiler", &BuildWishes::compiler),
                                          std::pair("host_compiler", &BuildWishes::host_compiler),
                                          std::pair("capabilities", &BuildWishes::capabilities)};

struct Capability {
  int number = 0;  // 89 is 8.9
  bool with_ptx = true;

  // As configure takes it: "8.9", or "sm_89" for one without PTX.
  std::string text() const;
  bool operator==(const Capability&) const = default;
};

using Capabilities = std::vector<Capability>;

// "8.6,8.9", "sm_86 compute_89"
Result<Capabilities> parse_capabilities(std::string_view text);
std::string capabilities_as_text(const Capabilities& capabilities);

}  // namespace gpuready
