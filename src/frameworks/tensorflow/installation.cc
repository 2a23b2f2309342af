// Reads an installed TensorFlow into an Installation.
#include "frameworks/tensorflow/parts.h"

#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "frameworks/tensorflow/build_facts.h"
#include "frameworks/tensorflow/tensorflow.h"
#include "model/catalog/catalog.h"
#include "model/catalog/cuda.h"

namespace gpuready::tensorflow {
namespace {

using When = LibraryRequiredByFramework::NeededWhen;

constexpr int kLowestListedCapability = 35;  // from 2.3, whatever the build holds

const CatalogTableFile& tables(const Catalog& catalog) { return catalog["tensorflow/loading"]; }

Path native_module(const Path& core, const std::string& name) {
  return core / (name + (core.is_windows() ? ".pyd" : ".so"));
}

Path pywrap_in(const Path& core) {
  return native_module(core, "python/_pywrap_tensorflow_internal");
}

// 1.15 to 2.1 keep everything but a forwarding __init__ in tensorflow_core.
std::optional<Path> find_core(const Catalog& catalog, const Machine& machine, const Path& package) {
  if (package.name() != framework(catalog).module()) return std::nullopt;
  for (const Path& folder : {package, package.parent() / "tensorflow_core"}) {
    if (machine.exists(pywrap_in(folder))) return folder;
  }
  return std::nullopt;
}

std::optional<Path> first_present(const Machine& machine, const Path& core, const Strings& names) {
  const auto* name =
      first_where(names, [&](const auto& each) { return machine.exists(core / each); });
  return name == nullptr ? std::nullopt : std::optional(core / *name);
}

bool is_cpu_package(const InstalledPackage& package) {
  return contains(package.name, "cpu") || contains(package.name, "intel") ||
         (package.name == "tensorflow" && package.version < Version{2, 1});
}

// Of packages that overwrote each other, the one that matches the files.
std::optional<InstalledPackage> owning_package(const std::vector<InstalledPackage>& packages,
                                               const TensorFlowBuildInfo& build) {
  const InstalledPackage* best = nullptr;
  const auto likeness = [&](const InstalledPackage& package) {
    return (package.version.first(3) == build.version ? 2 : 0) +
           (is_cpu_package(package) != build.has_cuda.value_or(true) ? 1 : 0);
  };
  for (const InstalledPackage& package : packages) {
    if (best == nullptr || likeness(package) > likeness(*best)) best = &package;
  }
  return best == nullptr ? std::nullopt : std::optional(*best);
}

void read_provenance(const Machine& machine, const Python& python, const InstalledPackage& package,
                     FrameworkInstallation& installation) {
  const std::string wheel = machine.text(package.dist_info / "WHEEL");
  installation.built_for_python = python_built_for(machine, package);
  installation.installed_by_conda = installer_of(machine, package) == "conda";
  const bool from_index = !machine.exists(package.dist_info / "direct_url.json");
  // Before 2.1 the official wheels were tagged like a local build.
  installation.official_wheel =
      !installation.installed_by_conda && !package.version.is_local() &&
      (contains(wheel, "manylinux") ||
       (from_index && (machine.is_windows() || package.version < Version{2, 1})));
  if (installation.official_wheel && machine.host().architecture == "x86_64")
    installation.cpu_instructions = {"avx"};
  installation.gpu_wheels = requirements_of(machine, python, package, "and-cuda");
  std::erase_if(installation.gpu_wheels,
                [](const Requirement& each) { return !each.name.starts_with("nvidia-"); });
}

void settle_versions(const TensorFlowBuildInfo& build, FrameworkInstallation& installation) {
  installation.cuda = build.cuda;
  installation.cudnn = build.cudnn;
  if (installation.cuda.size() >= 2 && installation.cudnn.size() >= 2) return;
  const Build& release =
      tensorflow::framework(installation.framework->catalog()).release_of(installation.version);
  if (!installation.cuda.known() || installation.cuda == release.cuda.first(1))
    installation.cuda = release.cuda;
  // Another build may have been made against any minor version.
  if (!installation.cudnn.known()) installation.cudnn = release.cudnn.first(1);
  if (installation.official_wheel && installation.cudnn == release.cudnn.first(1))
    installation.cudnn = release.cudnn;
}

void list_libraries(const CatalogRow& loading, const TensorFlowBuildInfo& build,
                    FrameworkInstallation& installation) {
  const PathFlavour system = installation.copy.path.flavour();
  const auto soname = [&](const std::string& stem) -> std::string {
    if (stem == "cuda") return driver_soname(system);
    if (stem == "nvidia-ml") return nvml_soname(system);
    if (const auto given = build.suffixes.find(stem); given != build.suffixes.end()) {
      return soname_of(stem, given->second, system);
    }
    return soname_of(stem,
                     stem == "cudnn" ? installation.cudnn.first(1).text()
                                     : suffix_in_toolkit(installation.framework->catalog(), stem,
                                                         installation.cuda),
                     system);
  };
  const Strings parts =
      cudnn_parts(installation.framework->catalog(), installation.cudnn.major_number(), system);
  const bool lists_blindly =
      system == PathFlavour::Windows && tables(installation.framework->catalog())
                                            .row_for("windows", installation.version.first(2))
                                            .flag("lists_blindly");
  const bool starts_cudnn = loading.flag("starts_cudnn") && !parts.empty();
  for (const std::string& stem : loading.list("libraries")) {
    if (stem == "cublasLt" && installation.cuda < Version{11}) continue;
    installation.libraries.push_back(
        {soname(stem), lists_blindly && stem != "cuda" ? When::FirstUse : When::Listing});
    installation.libraries.back().is_opened_by_import =
        stem == "cudart" && installation.version >= Version{2, 3};
    if (stem == "cudnn" && starts_cudnn)
      installation.libraries.push_back({parts[0], When::Listing, soname(stem)});
  }
  for (const std::string& stem : loading.list("at_first_use")) {
    installation.libraries.push_back({soname(stem), When::FirstUse});
  }
  for (std::size_t i = starts_cudnn ? 1 : 0; i < parts.size(); ++i) {
    installation.libraries.push_back({parts[i], When::FirstUse, soname("cudnn")});
  }
  // cuDNN compiles some kernels at run time, and its wheels look for NVRTC in the wrong folder.
  if (!parts.empty() && installation.cuda >= Version{11, 2}) {
    installation.libraries.push_back({soname("nvrtc"), When::Optional, parts[0]});
  }
}

std::vector<PtxasOrLibdeviceSearchLocation> compiler_places(const Machine& machine,
                                                            const Strings& entries,
                                                            const Path& core,
                                                            const TensorFlowBuildInfo& build) {
  std::vector<PtxasOrLibdeviceSearchLocation> places;
  for (std::string_view entry : entries) {
    if (entry == "PATH" || entry == "FLAG") {
      places.push_back({entry == "PATH" ? PtxasOrLibdeviceSearchLocation::Kind::Path
                                        : PtxasOrLibdeviceSearchLocation::Kind::Flag});
    } else if (consume(entry, "TF/")) {
      places.push_back({.root = core / entry});
    } else if (entry.starts_with('/') && machine.is_windows()) {
      continue;
    } else if (entry != "BUILT") {
      places.push_back({.root = machine.absolute(entry)});
    } else if (build.toolkit_path) {
      places.push_back({.root = machine.absolute(*build.toolkit_path)});
    }
  }
  return places;
}

// A nightly may be from before the day on which XLA learned to write later PTX for later GPUs.
XlaCompilerTraits xla_behaviour(const Catalog& catalog, const Machine& machine, const Path& core,
                                const Version& version) {
  XlaCompilerTraits behaviour = tensorflow::framework(catalog).release_of(version).xla;
  // Later XLA no longer goes by the CUDA of its build.
  if (version.first(2) > tensorflow::framework(catalog).releases().back().series)
    behaviour.ptx_is_of_build = false;
  if (version.is_prerelease() && behaviour.ptx_is_of_build) {
    const std::string header =
        machine.text(core / "include/xla/service/gpu/llvm_gpu_backend/ptx_version_util.h");
    if (!header.empty() && !contains(header, "compute_capability_major"))
      behaviour.extra_capability = 0;
  }
  return behaviour;
}

void read_gpu_requirements(const Machine& machine, const Path& core,
                           const TensorFlowBuildInfo& build, FrameworkInstallation& installation) {
  const Version release = installation.version.first(2);
  const CatalogRow& loading = tables(installation.framework->catalog()).row_for("loading", release);
  settle_versions(build, installation);
  list_libraries(loading, build, installation);
  // A monolithic build has no framework library.
  const auto library = first_present(
      machine, core,
      {"libtensorflow_framework.so." + release.first(1).text(), "libtensorflow_framework.so"});
  installation.caller =
      library && loading.text("caller") == "framework" ? *library : pywrap_in(core);
  installation.lowest_listed_capability =
      build.lowest_listed_capability.value_or(kLowestListedCapability);

  const CatalogRow& compiler =
      tables(installation.framework->catalog()).row_for("compiler", release);
  installation.compiler = {
      .needed_to_train = compiler.flag("needed_to_train"),
      .ptxas = compiler_places(machine, compiler.list("ptxas"), core, build),
      .libdevice = compiler_places(machine, compiler.list("libdevice"), core, build),
      .ptxas_accepted = compiler.range("ptxas_accepted"),
      .looks_in_wheel = contains(compiler.text("ptxas"), "cuda_nvcc"),
      .xla = xla_behaviour(installation.framework->catalog(), machine, core, installation.version),
      .libraries = {core / "libtensorflow_cc.so.2", pywrap_in(core), installation.caller},
      .flag_variables = {
          {.foreign_prefix = "tf_", .stops_training = compiler.flag("needed_to_train")},
          {.foreign_prefix = "xla_", .name = "TF_XLA_FLAGS", .known_flag = "tf_xla_auto_jit"}}};
  if (!machine.is_windows())
    installation.harmless_log_topics =
        tables(installation.framework->catalog()).row_for("noise", release).list("topics");
}

}  // namespace

std::optional<FrameworkInstallation> read_installation(const Catalog& catalog,
                                                       const Machine& machine, const Python& python,
                                                       const ModuleLocation& copy) {
  const auto core = find_core(catalog, machine, copy.path);
  if (!core) return std::nullopt;
  const TensorFlowBuildInfo build = read_build(machine, *core);
  FrameworkInstallation installation{
      .framework = &framework(catalog), .version = build.version, .copy = copy, .core = *core};
  installation.packages = framework(catalog).packages_claiming(*copy.folder);
  installation.package = owning_package(installation.packages, build);
  if (installation.package) {
    if (!build.version.known() ||
        installation.package->version.first(2) == build.version.first(2)) {
      installation.version = installation.package->version;
    }
    read_provenance(machine, python, *installation.package, installation);
  }
  const Path guard = native_module(*core, "python/platform/_pywrap_cpu_feature_guard");
  if (!machine.is_windows() && machine.exists(guard)) installation.native_modules.push_back(guard);
  installation.native_modules.push_back(pywrap_in(*core));
  installation.runtime_libraries = build.runtime_libraries;
  installation.cpu_build_sign = "was built with is_cuda_build = False";
  if (find_package(python, "tensorflow-directml-plugin"))
    installation.other_gpu_support =
        "The DirectML plugin is installed. It needs no CUDA, and gpuready does not check it.";
  installation.hook_triggers = {"tensorflow.python", "tensorflow_core"};
  if (build.has_cuda != false) {
    installation.gpu_code = machine.gpu_code(
        first_present(machine, *core, {"libtensorflow_cc.so.2"}).value_or(pywrap_in(*core)));
  }
  installation.gpu_package = framework(catalog).package_for(installation.version).name;
  installation.gpu_build = build.has_cuda;
  if (!installation.gpu_build && !installation.gpu_code.empty()) installation.gpu_build = true;
  if (installation.gpu_code.empty() && !build.declared_kernels.empty())
    installation.gpu_code = {build.declared_kernels};
  if (!installation.version.known()) return installation;
  if (installation.gpu_build == true) read_gpu_requirements(machine, *core, build, installation);
  read_import_requirements(machine, python, *core, installation);
  for (const CatalogRow& row : tables(catalog)["symbol_clash"]) {
    if (machine.is_windows() || !row.range("releases").allows(installation.version.first(2)))
      continue;
    installation.symbol_clashes.push_back({{row.text("package"), row.range("versions")},
                                           row.text("imported_by"),
                                           row.text("library")});
  }
  return installation;
}

}  // namespace gpuready::tensorflow
