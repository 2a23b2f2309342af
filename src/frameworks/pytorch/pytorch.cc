#include "foundation/base/excerpting.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/pytorch/parts.h"

namespace gpuready::pytorch {
namespace {

class PyTorch final : public Framework {
 public:
  using Framework::Framework;

  const FrameworkInfo& info() const override { return info_; }

  std::optional<FrameworkInstallation> read(const Machine& machine, const Python& python,
                                            const ModuleLocation& copy) const override {
    return read_installation(catalog(), machine, python, copy);
  }

  Findings check_own(DoctorCheckRunner& doctor) const override {
    Findings findings = check_dependencies(doctor);
    append(findings, check_companions(doctor));
    if (doctor.context().installation->gpu_build != true) return findings;
    append(findings, check_allocator(doctor));
    append(findings, check_extensions(doctor));
    append(findings, check_surroundings(doctor));
    return findings;
  }

  std::optional<std::string> excerpt(const std::string& name,
                                     const std::string& text) const override {
    if (name == "version.py") return lines_starting(text, {"__version__", "cuda", "hip", "xpu"});
    if (name == "macros.h") return lines_starting(text, {"{\"cudnn_version\""});
    if (name == "_meta_registrations.py") return "\n" + markers_in(text, {"\n@torch."});
    if (name != "extension.py" && name != "_extension.py" && name != "utils.py")
      return std::nullopt;
    return markers_in(text, {"different CUDA versions", "different CUDA major versions"});
  }

  std::string public_words() const override {
    return "torch torchaudio torchvision torio functorch caffe libtorch global deps linalg core "
           "macros "
           "stable image version extension registrations utils attn flash xformers bitsandbytes "
           "vllm torchao deepspeed sympy mpmath networkx filelock fsspec jinja markupsafe pillow "
           "bindings pathfinder nvtoolsext rocm xpu clang kfd";
  }

  const Builds& releases() const override {
    return catalog().cached([&] { return read_releases(catalog()); });
  }

  std::string date_of_tables() const override { return read_date_of_tables(catalog()); }
  Requirement package_for(const Version& /*version*/) const override { return {"torch"}; }

  Build find_build(const Version& version, WheelPlatform platform) const override {
    const Builds builds = read_builds(catalog(), version, platform);
    const Build* same = first_where(
        builds, [&](const Build& each) { return each.version.label() == version.label(); });
    Build found = same == nullptr ? builds.front() : *same;
    found.version = version;
    return found;
  }

  Builds builds_of(const Version& version, WheelPlatform platform) const override {
    return read_builds(catalog(), version, platform);
  }

  std::optional<Build> build_by_label(const Version& version) const override {
    return unlisted_build(catalog(), version);
  }

  Version companion_version(const std::string& package, const Version& version) const override {
    return read_companion_version(catalog(), package, version);
  }

  bool has_gpu_support(const WheelName& wheel) const override {
    const std::string label = wheel.version.label();
    return wheel.package == "torch" &&
           (label.empty() ? !wheel.platform.starts_with("win") : label.starts_with("cu"));
  }

  // torch does not require NumPy, but warns at every import without it.
  std::vector<DependencyVersionLimit> own_limits(const Version& version) const override {
    std::vector<DependencyVersionLimit> pins = {{"numpy"}};
    if (version < Version{2, 2})
      pins.push_back({"setuptools<70", "it imports a part of setuptools that later ones lack"});
    return pins;
  }

  // PyTorch pins each of NVIDIA's wheels.
  std::vector<Requirement> shared_requirements(const Build& build) const override {
    return {{"cuda", VersionRange::from("==", build.cuda)},
            {"cudnn", VersionRange::from("==", build.cudnn)},
            {"numpy",
             VersionRange::from("<=", newest_numpy_for(build.framework->catalog(), build.version,
                                                       build.platform.is_windows))}};
  }

  TestedDependencyVersions tested_versions(const Version& release) const override {
    return {{"numpy", newest_numpy_for(catalog(), release, false)}};
  }

  std::string alternatives_to_wheel(int /*capability*/) const override {
    return "Look for a newer or a nightly build at https://pytorch.org/get-started/locally/, or "
           "use "
           "NVIDIA's container, nvcr.io/nvidia/pytorch.";
  }

 private:
  FrameworkInfo info_ = {
      .title = "PyTorch",
      .name = "pytorch",
      .module = "torch",
      .short_name = "torch",
      .reads_data_for = {"jax"},
      .packages = {"torch"},
      .gpu_packages = {"torch"},
      .conda_gpu_package = "pytorch-gpu",
      .conda_package = "pytorch",
      .companions = {"torchvision", "torchaudio"},
      .own_libraries = {"torch", "c10", "libshm", "libgomp-", "_C."},
      .family = {"torch", "pytorch"},
      .megabytes = 800,
      .brings_cuda = true,
      .oldest_to_set_up = {1, 10},
      .libraries_for_extensions = {"c10", "c10_cuda", "torch", "torch_cpu", "torch_python",
                                   "torch_cuda", "torch_cuda_cpp", "torch_cuda_cu"},
      .namespaces_for_extensions = {"at", "c10", "torch", "caffe2"},
      .c_symbols_for_extensions = {"aoti_torch_", "torch_", "THP"},
      .spec_examples =
          R"(torch, torch 2.6, torch 2.7.1 torchvision, "torch<2.5" or torch==2.6.0+cu118)",
      .wheel_example = "torch-2.6.0-cp311-cp311-linux_x86_64.whl",
      .older_releases =
          "Older releases are listed at https://pytorch.org/get-started/previous-versions/",
      .source_markers = {"csrc/Module.cpp"},
      .listing_script = embedded::pytorch_list_gpus_py(),
      .counts_through_driver = true,
      .verify_script = embedded::pytorch_verify_py(),
      .own_verify_checks = {{"compile"}, {"all-reduce", 2}},
      .verbose_log = {"TORCH_SHOW_CPP_STACKTRACES", "1"},
      .listing_one_liner = "import torch; torch.cuda.init()"};
};

}  // namespace

const Framework& framework(const Catalog& catalog) {
  return catalog.cached([&] { return PyTorch(catalog); });
}

}  // namespace gpuready::pytorch
