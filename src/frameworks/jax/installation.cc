// Reads an installed JAX into an Installation.
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/jax/parts.h"

namespace gpuready::jax {
namespace {

using When = LibraryRequiredByFramework::NeededWhen;

// Where NVIDIA's wheels for CUDA 12 have each library, in the order in which the plugin loads them.
// Those for 13 have all but cuDNN in one folder.
const std::vector<std::pair<std::string, std::string>> kWheelFolders = {
    {"cudart", "cuda_runtime"}, {"cublas", "cublas"},     {"cublasLt", "cublas"},
    {"cupti", "cuda_cupti"},    {"cusparse", "cusparse"}, {"cusolver", "cusolver"},
    {"cufft", "cufft"},         {"cudnn", "cudnn"}};

std::string soname_in(const FrameworkInstallation& installation, const std::string& stem) {
  const std::string suffix =
      stem == "cudnn" ? installation.cudnn.first(1).text()
                      : suffix_in_toolkit(installation.framework->catalog(),
                                          stem == "cupti" ? "cudart" : stem, installation.cuda);
  return soname_of(
      stem, stem == "cupti" && installation.cuda < Version{12} ? installation.cuda.text() : suffix);
}

// The folder that `import nvidia.NAME` finds.
std::optional<Path> wheel_folder(const Machine& machine, const Python& python,
                                 const std::string& name) {
  for (const SysPathEntry& folder : python.import_path) {
    if (machine.is_folder(folder.path / "nvidia" / name)) return folder.path / "nvidia" / name;
  }
  return std::nullopt;
}

void list_libraries(bool are_checked, FrameworkInstallation& installation) {
  const When when = are_checked ? When::Listing : When::FirstUse;
  const Version oldest =
      are_checked && installation.cuda >= Version{12} ? Version{12, 1} : Version();
  installation.libraries = {
      {driver_soname(PathFlavour::Posix)},
      {soname_in(installation, "cudart"), when, "", true, oldest},
      {soname_in(installation, "cublas"), when, "", false, oldest},
      {soname_in(installation, "cufft"), when},
      {soname_in(installation, "cusparse"), when, "", false, oldest},
      {soname_in(installation, "cupti"), are_checked ? When::Listing : When::Optional},
      {soname_in(installation, "cusolver"), When::FirstUse}};
  installation.add_cudnn(installation.cudnn.major_number(), when);
}

void load_wheels_first(const Machine& machine, const Python& python,
                       FrameworkInstallation& installation) {
  Paths files;
  for (const auto& [stem, name] : kWheelFolders) {
    const bool is_shared = installation.cuda >= Version{13} && stem != "cudnn";
    if (const auto folder = wheel_folder(machine, python, is_shared ? "cu13" : name))
      files.push_back(*folder / "lib" / soname_in(installation, stem));
  }
  installation.prepare_gpu_modules = [files](SimulatedProcess& image) {
    for (const Path& file : files) image.open(file.text(), SimulatedProcess::kProgram);
  };
}

// jax/_src/lib/__init__.py chooses a folder, which then takes the place of XLA's flag.
PtxasOrLibdeviceSearchLocation first_place(const Machine& machine, const Python& python,
                                           FrameworkInstallation& installation) {
  const bool asks_python = installation.version >= Version{0, 4, 35};
  if (asks_python) installation.compiler.root_variable = "CUDA_ROOT";
  if (const auto root = asks_python ? machine.variable("CUDA_ROOT") : std::nullopt)
    return {.root = machine.absolute(*root)};
  auto folder =
      installation.version >= Version{0, 7} ? wheel_folder(machine, python, "cu13") : std::nullopt;
  if (!folder) folder = wheel_folder(machine, python, "cuda_nvcc");
  if (!folder && machine.is_folder(installation.core / "cuda/nvvm"))
    folder = installation.core / "cuda";
  return folder ? PtxasOrLibdeviceSearchLocation{.root = *folder}
                : PtxasOrLibdeviceSearchLocation{PtxasOrLibdeviceSearchLocation::Kind::Flag};
}

void read_compiler_search(const Machine& machine, const Python& python, const CatalogRow& behaviour,
                          FrameworkInstallation& installation) {
  PtxasAndLibdeviceSearchRules& compiler = installation.compiler;
  compiler.needed_to_train = true;
  compiler.looks_in_wheel = true;
  compiler.ptxas_accepted = VersionRange::parse(">=11.8,!=12.3.103").value();
  compiler.xla = xla_behaviour(installation.framework->catalog(), behaviour.version("from"));
  const Path site = installation.core.parent();
  compiler.libdevice = {first_place(machine, python, installation)};
  for (const Path& root :
       {machine.path("/usr/local/cuda-" + installation.cuda.first(2).text()),
        machine.path("/usr/local/cuda"), machine.path("/opt/cuda"),
        site / (installation.cuda >= Version{13} ? "nvidia/cu13" : "nvidia/cuda_nvcc"),
        site.parent().parent().parent()}) {
    const bool is_of_old_build = contains(root.name(), "cuda-");
    const bool is_of_later_xla = root.text() == "/opt/cuda" || site.is_in(root);
    if (installation.version < Version{0, 4, 32} ? !is_of_later_xla : !is_of_old_build)
      compiler.libdevice.push_back({.root = root});
  }
  if (behaviour.flag("needs_no_ptxas")) return;
  compiler.ptxas = compiler.libdevice;
  compiler.ptxas.insert(compiler.ptxas.begin() + 1, {PtxasOrLibdeviceSearchLocation::Kind::Path});
}

void read_nvidia_wheels(const Machine& machine, const Python& python, const JaxCudaPlugin& plugin,
                        FrameworkInstallation& installation) {
  std::vector<Requirement> all;
  for (const char* extra : {"with-cuda", "with_cuda"}) {
    if (plugin.kernels) append(all, requirements_of(machine, python, *plugin.kernels, extra));
  }
  if (all.empty() && installation.package)
    all = requirements_of(machine, python, *installation.package, plugin.extra());
  for (const Requirement& each : all) {
    if (each.name.starts_with("nvidia-") &&
        std::ranges::count(installation.gpu_wheels, each.name, &Requirement::name) == 0)
      installation.gpu_wheels.push_back({each.name, each.range});
  }
}

// The tables do not know what somebody else's build was made with, beyond its major versions.
void settle_versions(int cuda_major, const Version& build, FrameworkInstallation& installation) {
  const CatalogRow& row =
      tables(installation.framework->catalog())
          .row_for(format_text("cuda{}", std::clamp(cuda_major, 11, 13)), build);
  const bool is_known = row.version("cuda").major_number() == cuda_major;
  installation.cuda = is_known && installation.official_wheel
                          ? row.version("cuda")
                          : Version{cuda_major, cuda_major == 11 ? 8 : 0};
  installation.cudnn =
      !is_known ? Version{9} : row.version("cudnn").first(installation.official_wheel ? 2 : 1);
}

void read_plugin(const Machine& machine, const Python& python, const JaxCudaPlugin& plugin,
                 FrameworkInstallation& installation) {
  for (const auto& package : {plugin.kernels, plugin.client}) {
    if (package) installation.plugins.push_back(package->name);
  }
  const Version version = (plugin.client ? plugin.client : plugin.kernels).value().version;
  settle_versions(plugin.cuda_major, version, installation);
  read_nvidia_wheels(machine, python, plugin, installation);
  const CatalogRow& behaviour =
      tables(installation.framework->catalog()).row_for("behaviour", version);
  read_compiler_search(machine, python, behaviour, installation);
  // check_packages reports what is missing.
  if (!plugin.client || !machine.binary(plugin.client_library())) return;
  installation.caller = plugin.client_library();
  installation.gpu_modules = {installation.caller};
  list_libraries(behaviour.flag("checks_libraries"), installation);
  for (const std::string& stem : behaviour.list("rarely_uses"))
    installation.rarely_used_libraries.push_back(soname_of(stem, "9"));
  if (behaviour.flag("needs_nvml"))
    installation.libraries.push_back({nvml_soname(PathFlavour::Posix)});
  if (behaviour.flag("loads_wheels")) load_wheels_first(machine, python, installation);
  if (!plugin.kernels) return;
  if (const Path module = plugin.kernels_folder() / "_versions.so"; machine.binary(module))
    installation.native_modules.push_back(module);
  // XLA compiles all large kernels, so the driver compiles these small ones quickly.
  installation.gpu_code = machine.gpu_code(plugin.kernels_folder() / "_linalg.so");
  installation.gpu_code.insert(installation.gpu_code.begin(), KernelSet());
}

// Before the plugin, CUDA was in a build of jaxlib with a label such as +cuda12.cudnn89.
void read_build_with_cuda(const Machine& machine, const Python& python,
                          const InstalledPackage& jaxlib, FrameworkInstallation& installation) {
  const std::string label = jaxlib.version.label();
  int major = to_int(before(after(label, "cuda"), ".")).value_or(0);
  const BinaryFileInfoOrError solver = machine.binary(installation.core / "cuda/_solver.so");
  for (const std::string& soname : solver&& major == 0 ? (*solver)->needed : Strings()) {
    if (stem_of(soname) == "cudart") major = to_int(before(suffix_of(soname), ".")).value_or(0);
  }
  if (major == 0) major = machine.exists(python.prefix / "lib/libcudart.so.11.0") ? 11 : 12;
  installation.official_wheel = false;
  settle_versions(major, jaxlib.version, installation);
  if (const std::string_view digits = after(label, "cudnn"); digits.size() > 1)
    installation.cudnn = {digits[0] - '0', to_int(digits.substr(1)).value_or(0)};
  installation.caller = installation.native_modules.back();
  list_libraries(jaxlib.version >= Version{0, 4, 17}, installation);
  read_compiler_search(
      machine, python,
      tables(installation.framework->catalog()).row_for("behaviour", jaxlib.version), installation);
  installation.gpu_code = machine.gpu_code(installation.core / "cuda/_linalg.so");
  installation.gpu_code.insert(installation.gpu_code.begin(), KernelSet());
}

void read_jaxlib(const Machine& machine, const InstalledPackage& jaxlib,
                 FrameworkInstallation& installation) {
  installation.core = jaxlib.site() / "jaxlib";
  installation.built_for_python = python_built_for(machine, jaxlib);
  if (installation.official_wheel && machine.host().architecture == "x86_64")
    installation.cpu_instructions = {"avx"};
  const char* name = jaxlib.version < Version{0, 6, 1} ? "xla_extension" : "_jax";
  const Path module =
      installation.core / format_text("{}.{}", name, machine.is_windows() ? "pyd" : "so");
  if (machine.binary(module)) installation.native_modules = {module};
  installation.compiler.libraries = {installation.core / "libjax_common.so", module};
  installation.compiler.flag_variables = {{.foreign_prefix = "tf_"}};
}

void list_imports(const Machine& machine, const Python& python,
                  FrameworkInstallation& installation) {
  installation.imports = {{"numpy", "numpy", true},
                          {"ml_dtypes", "ml-dtypes", true},
                          {"opt_einsum", "opt-einsum", true},
                          {"scipy", "scipy", true}};
  for (const char* module : {"inspect", "logging", "pickle", "platform", "random", "string"})
    installation.imports.push_back({module, "", true});
  const auto add_break = [&](const char* package, const char* breaks, const char* works,
                             const Version& bound, const char* symptom) {
    installation.import_breaks.push_back(
        {package, VersionRange::from(breaks, bound), VersionRange::from(works, bound), symptom});
  };
  installation.add_numpy_2_break();
  if (installation.version >= Version{0, 7, 2})
    add_break("numpy", "<", ">=", {2}, "it uses newer names");
  for (const Requirement& each : requirements_of(machine, python, installation.package.value())) {
    if (const auto floor = each.range.floor(); floor && each.name == "ml-dtypes")
      add_break("ml-dtypes", "<", ">=", *floor, "it refuses older ones");
  }
  for (const auto& [name, tested] :
       framework(installation.framework->catalog()).tested_versions(installation.version)) {
    if (installation.version >= Version{0, 4, 26} && name != "scipy")
      installation.watched.push_back({name, tested.first(2)});
  }
}

std::string way_to_other_gpu(const Python& python) {
  for (const auto& [name, package] : all_packages(python)) {
    if (name.starts_with("jax-rocm") || name.starts_with("libtpu") ||
        name.starts_with("jax-oneapi"))
      return format_text("{} is installed. It needs no CUDA, and gpuready does not check it.",
                         name);
  }
  return {};
}

}  // namespace

std::string JaxCudaPlugin::extra() const { return format_text("cuda{}", cuda_major); }

Path JaxCudaPlugin::client_library() const {
  return client.value().site() /
         format_text("jax_plugins/xla_cuda{}/xla_cuda_plugin.so", cuda_major);
}

Path JaxCudaPlugin::kernels_folder() const {
  return kernels.value().site() / format_text("jax_cuda{}_plugin", cuda_major);
}

std::vector<JaxCudaPlugin> find_plugins(const Python& python) {
  std::vector<JaxCudaPlugin> plugins;
  for (const int major : {14, 13, 12, 11}) {
    JaxCudaPlugin plugin{major, find_package(python, format_text("jax-cuda{}-plugin", major)),
                         find_package(python, format_text("jax-cuda{}-pjrt", major))};
    if (plugin.kernels || plugin.client) plugins.push_back(std::move(plugin));
  }
  return plugins;
}

std::optional<FrameworkInstallation> read_installation(const Catalog& catalog,
                                                       const Machine& machine, const Python& python,
                                                       const ModuleLocation& copy) {
  const std::vector<InstalledPackage> packages = framework(catalog).packages_claiming(*copy.folder);
  if (packages.empty() || !machine.is_folder(copy.path / "_src")) return std::nullopt;
  const InstalledPackage& package = packages.back();
  const auto jaxlib = find_package(python, "jaxlib");
  const std::string installer = installer_of(machine, jaxlib.value_or(package));
  FrameworkInstallation installation{.framework = &framework(catalog),
                                     .version = package.version,
                                     .copy = copy,
                                     .core = copy.path,
                                     .packages = {package},
                                     .package = package,
                                     .installed_by_conda = installer == "conda",
                                     .official_wheel = installer != "conda" && !installer.empty() &&
                                                       !package.version.is_local() &&
                                                       !package.version.is_prerelease(),
                                     .gpu_package = "jax",
                                     .hook_triggers = {"jax.version"},
                                     .lists_through_runtime = true};
  if (jaxlib) read_jaxlib(machine, *jaxlib, installation);
  list_imports(machine, python, installation);
  const std::vector<JaxCudaPlugin> plugins = find_plugins(python);
  const bool holds_cuda = jaxlib && !installation.native_modules.empty() &&
                          machine.exists(installation.core / "cuda/_solver.so");
  installation.gpu_build = holds_cuda || !plugins.empty();
  if (holds_cuda) {
    read_build_with_cuda(machine, python, *jaxlib, installation);
  } else if (!plugins.empty()) {
    read_plugin(machine, python, plugins.front(), installation);
  } else {
    installation.other_gpu_support = way_to_other_gpu(python);
    installation.cpu_build_sign = "has no CUDA plugin beside it";
    if (installation.version >= Version{0, 6})
      installation.cpu_build_sign +=
          ". An old guide's extra, such as [cuda12_pip], no longer installs one, and an installer "
          "only warns of that";
  }
  return installation;
}

}  // namespace gpuready::jax
