// Reads an installed PyTorch into an Installation.
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/pytorch/parts.h"
#include "model/catalog/known_packages.h"

namespace gpuready::pytorch {
namespace {

Path library_in(const Path& core, const std::string& name) {
  return core / "lib" / (core.is_windows() ? name + ".dll" : format_text("lib{}.so", name));
}

// Finds torch._C, whose file name depends on the Python version.
std::optional<Path> compiled_module_in(const Machine& machine, const Path& core) {
  const Strings names = machine.list(core);
  const auto* name = first_where(names, [&](const std::string& each) {
    return each.starts_with("_C.") && each.ends_with(core.is_windows() ? ".pyd" : ".so") &&
           machine.exists(core / each);
  });
  return name == nullptr ? std::nullopt : std::optional(core / *name);
}

// A package of that name that never had a compiled module is not PyTorch with its files gone.
std::optional<FrameworkInstallation> read_unknown_kind(const Catalog& catalog,
                                                       const Machine& machine,
                                                       const ModuleLocation& copy) {
  const std::vector<InstalledPackage> packages = framework(catalog).packages_claiming(*copy.folder);
  if (packages.empty()) return std::nullopt;
  if (!machine.exists(packages.back().dist_info / "RECORD")) return std::nullopt;
  for (const WheelRecordEntry& entry : record_of(machine, packages.back())) {
    if (entry.path.starts_with("torch/_C.") && !machine.exists(copy.folder->path / entry.path))
      return std::nullopt;
  }
  return FrameworkInstallation{.framework = &framework(catalog),
                               .version = packages.back().version,
                               .copy = copy,
                               .core = copy.path};
}

// From 2.11 most of NVIDIA's wheels come as extras of cuda-toolkit.
void add_wheels_of_toolkit(const Machine& machine, const Python& python, Requirement toolkit,
                           FrameworkInstallation& installation) {
  toolkit.extra =
      before(after(metadata_of(machine, installation.package.value()), "cuda-toolkit["), "]");
  installation.gpu_wheels.push_back(toolkit);
  const auto installed = find_package(python, toolkit.name);
  if (!installed || !toolkit.range.allows(installed->version)) return;
  const Strings extras = words(toolkit.extra, ", ");
  for (const Requirement& each : requirements_in_metadata(metadata_of(machine, *installed))) {
    const Strings marker = words(after(each.marker, "extra"), "= '\")");
    if (!marker.empty() && has(extras, marker.front()))
      installation.gpu_wheels.push_back({each.name, each.range});
  }
}

void read_provenance(const Machine& machine, const Python& python, const InstalledPackage& package,
                     FrameworkInstallation& installation) {
  installation.built_for_python = python_built_for(machine, package);
  const std::string installer = installer_of(machine, package);
  installation.installed_by_conda = installer == "conda";
  const bool has_official_label =
      !build_index_of(installation.framework->catalog(), package.name, package.version).empty();
  // A distribution's own package names no installer.
  installation.official_wheel =
      !installation.installed_by_conda && !installer.empty() &&
      (package.version.is_local() ? has_official_label : !package.version.is_prerelease());
  std::optional<Requirement> toolkit;
  for (const Requirement& each : requirements_of(machine, python, package)) {
    if (each.name.starts_with("nvidia-"))
      installation.gpu_wheels.push_back({each.name, each.range});
    if (each.name == "cuda-toolkit") toolkit = {each.name, each.range};
  }
  if (toolkit) add_wheels_of_toolkit(machine, python, *toolkit, installation);
  installation.bundles_cuda = installation.official_wheel && installation.gpu_wheels.empty();
}

// The cuDNN that PyTorch was compiled against, which may be older than the one that it requires.
Version cudnn_built_against(const Machine& machine, const FrameworkInstallation& installation) {
  const std::string macros = machine.text(installation.core / "include/caffe2/core/macros.h");
  if (const auto stated = Version::find_in(before(after(macros, "{\"CUDNN_VERSION\""), "\n")))
    return *stated;
  const Requirement* wheel = first_where(installation.gpu_wheels, [](const Requirement& each) {
    return each.name.starts_with("nvidia-cudnn");
  });
  return wheel == nullptr ? Version() : wheel->range.floor().value_or(Version()).first(3);
}

void read_gpu_requirements(const Machine& machine, FrameworkInstallation& installation) {
  installation.caller = library_in(installation.core, "torch_cuda");
  installation.cudnn = cudnn_built_against(machine, installation);
  installation.libraries = {{driver_soname(installation.core.flavour())}};
  installation.lists_through_runtime = true;
  Path kernels = installation.caller;
  installation.add_linked_libraries(machine, installation.caller);
  // Up to 1.13 torch_cuda is split in three.
  for (const char* half : {"torch_cuda_cpp", "torch_cuda_cu"}) {
    if (!machine.exists(library_in(installation.core, half))) continue;
    kernels = library_in(installation.core, half);
    installation.add_linked_libraries(machine, kernels);
  }
  // On an H200, 2.11 trained a convolution, a batch norm and an LSTM without this part.
  if (installation.version >= Version{2, 11})
    installation.rarely_used_libraries = {"libcudnn_cnn.so.9"};
  installation.gpu_code = machine.gpu_code(kernels);
  // Any further set is that of a library of NVIDIA's that is linked in.
  if (installation.gpu_code.size() > 1) installation.gpu_code.resize(1);
}

void read_build(const Machine& machine, const std::string& version_file,
                FrameworkInstallation& installation) {
  installation.cuda =
      Version::parse(value_in_version_file(version_file, "cuda")).value_or(Version());
  if (installation.version.known() && !version_file.empty())
    installation.gpu_build = installation.cuda.known();
  installation.cpu_build_sign = "was built without CUDA: its torch.version.cuda is None";
  if (!value_in_version_file(version_file, "hip").empty()) {
    installation.cpu_build_sign = "was built for AMD's GPUs, with ROCm";
    if (machine.exists(machine.path("/dev/kfd")))
      installation.other_gpu_support =
          "This build is for AMD's GPUs, which gpuready does not check.";
  }
  if (!value_in_version_file(version_file, "xpu").empty())
    installation.cpu_build_sign = "was built for Intel's GPUs";
}

void list_imports(FrameworkInstallation& installation) {
  installation.imports = {{"typing_extensions", "typing-extensions", true}};
  for (const char* module : {"inspect", "logging", "pickle", "platform", "random", "typing"})
    installation.imports.push_back({module, "", true});
  if (const Version old =
          too_old_typing_extensions(installation.framework->catalog(), installation.version);
      old.known()) {
    installation.import_breaks = {{"typing-extensions", VersionRange::from("<=", old),
                                   VersionRange::from(">", old), "it imports newer names"}};
  }
  if (const Version numpy =
          newest_numpy_for(installation.framework->catalog(), installation.version,
                           installation.copy.path.is_windows());
      numpy >= Version{2})
    installation.watched = {{"numpy", numpy.first(2)}};
}

}  // namespace

std::string value_in_version_file(std::string_view source, std::string_view name) {
  for (const std::string_view line : lines(source)) {
    if (trim(line.substr(0, line.find_first_of(":="))) != name) continue;
    const std::string_view value = trim(after(line, "="));
    return value == "None" ? "" : std::string(trim(value, "'\""));
  }
  return {};
}

std::optional<FrameworkInstallation> read_installation(const Catalog& catalog,
                                                       const Machine& machine, const Python& python,
                                                       const ModuleLocation& copy) {
  const auto module =
      machine.is_folder(copy.path) ? compiled_module_in(machine, copy.path) : std::nullopt;
  if (!module) return read_unknown_kind(catalog, machine, copy);
  const std::string version_file = machine.text(copy.path / "version.py");
  FrameworkInstallation installation{
      .framework = &framework(catalog),
      .version =
          Version::parse(value_in_version_file(version_file, "__version__")).value_or(Version()),
      .copy = copy,
      .core = copy.path,
      .gpu_package = "torch",
      .native_modules = {*module},
      .hook_triggers = {"torch._utils"},
      .compiler = {.xla = {.is_absent = true}}};
  // A failed upgrade leaves the records of other versions behind.
  for (const InstalledPackage& package : framework(catalog).packages_claiming(*copy.folder)) {
    if (!installation.package || package.version.first(3) == installation.version.first(3))
      installation.package = package;
  }
  if (installation.package) {
    installation.packages = {*installation.package};
    if (!installation.version.known() ||
        installation.package->version.first(3) == installation.version.first(3))
      installation.version = installation.package->version;
    read_provenance(machine, python, *installation.package, installation);
  }
  read_build(machine, version_file, installation);
  if (installation.gpu_build == true) read_gpu_requirements(machine, installation);
  list_imports(installation);
  follow_import(machine, python, installation);
  return installation;
}

}  // namespace gpuready::pytorch
