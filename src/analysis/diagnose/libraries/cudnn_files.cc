#include "analysis/diagnose/libraries/cudnn_files.h"

#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"

namespace gpuready {
namespace {

// Early cuDNN DLLs carry version 6.14.11, like the toolkit's DLLs. That is not cuDNN's version.
Version version_of_cudnn_dll(const Machine& machine, const Path& file) {
  const BinaryFileInfoOrError dll = machine.binary(file);
  const Version stamped = dll ? (*dll)->file_version : Version();
  return stamped.first(1).text() == suffix_of(file.name()) ? stamped.first(3) : Version();
}

bool is_opened_by_graph_part(const std::string& part) {
  return contains(part, "_engines_") || contains(part, "_heuristic");
}

}  // namespace

// cuDNN 8 and 9 export their version as four bytes, under the name that the part had in 8.
Version version_of_cudnn_part(const Machine& machine, const Path& file, const std::string& soname) {
  if (machine.is_windows()) return version_of_cudnn_dll(machine, file);
  for (const char* ending : {"_version", "_infer_version"}) {
    const std::string bytes = machine.symbol_bytes(file, stem_of(soname) + ending, 4).value_or("");
    const auto byte = [&](int index) { return int{little_endian<std::uint8_t>(bytes, index)}; };
    if (byte(2) != 0) return {byte(2), byte(1), byte(0)};
  }
  return {};
}

// In cuDNN 7, cudnnGetVersion is just `mov eax, VERSION; ret`.
Version version_of_whole_cudnn(const Machine& machine, const Path& file) {
  const std::string code = machine.symbol_bytes(file, "cudnnGetVersion", 6).value_or("");
  if (code.starts_with('\xB8') && code.ends_with('\xC3')) {
    const int packed = little_endian<std::uint16_t>(code, 1);
    return {packed / 1000, packed % 1000 / 100, packed % 100};
  }
  if (machine.is_windows()) return version_of_cudnn_dll(machine, file);
  return Version::find_in(machine.followed(file).name()).value_or(Version());
}

bool CudnnPartLoader::takes(const std::string& soname) const {
  return has(parts_, soname) && soname.ends_with(".so.9");
}

// The main library exports no version, so that of a part beside it stands in.
Strings CudnnPartLoader::versions_asked_by(const Path& opener) const {
  for (const std::string& part : parts_) {
    const Version version = version_of_cudnn_part(machine_, opener.parent() / part, part);
    if (version.known()) return {version.text(), version.first(2).text()};
  }
  return {};
}

std::vector<SimulatedLoaderError> CudnnPartLoader::open(SimulatedProcess& image,
                                                        const std::string& part, std::size_t main) {
  const std::size_t opener =
      is_opened_by_graph_part(part) ? image.loaded(parts_.front()).value_or(main) : main;
  if (!versions_.contains(opener)) versions_[opener] = versions_asked_by(image[opener].path);
  const std::string link_name = format_text("{}.so", before(part, ".so"));
  // All parts of an install are named alike, so a form that one lacks is not tried again.
  for (Strings& versions = versions_[opener]; !versions.empty(); versions.erase(versions.begin())) {
    if (image.open(format_text("{}.{}", link_name, versions.front()), opener).object) return {};
  }
  std::vector<SimulatedLoaderError> failures = image.open(part, opener).failures;
  if (!failures.empty() && std::ranges::none_of(failures, &SimulatedLoaderError::stops_process) &&
      image.open(link_name, opener).object)
    return {};
  return failures;
}

}  // namespace gpuready
