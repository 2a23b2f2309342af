#include "analysis/diagnose/gpu_packages/read_package.h"

#include "analysis/diagnose/gpu_packages/inspection.h"
#include "analysis/diagnose/gpu_packages/own_loading.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"
#include "model/catalog/known_packages.h"
#include "model/hook/hook.h"

namespace gpuready {
namespace {

using When = LibraryRequiredByFramework::NeededWhen;

constexpr std::size_t kMostFilesInspected = 64;

// Files of which the package loads one.
struct AlternativeFiles {
  Paths files;
  bool is_imported = true;  // if not, it is loaded when a program first uses the GPU
};

// `pattern` has at most one *, which stands for any part of a name.
bool matches_pattern(std::string_view pattern, std::string_view path) {
  if (!contains(pattern, "*")) return pattern == path;
  return consume(path, before(pattern, "*")) && path.ends_with(after(pattern, "*")) &&
         !contains(path, "/");
}

// Which of NVIDIA's libraries a program can do without, though its files name them.
bool is_optional_library(const CudaLibraryCatalogEntry& library) {
  return has(Strings{"nccl", "cufile", "cupti", "nvshmem", "nvToolsExt"}, library.stem);
}

class PackageReader {
 public:
  PackageReader(const GpuPackageAsFramework& package, const Machine& machine, const Python& python,
                const ModuleLocation& copy, FrameworksAlreadyRead& already_read)
      : package_(package),
        catalog_(package.catalog()),
        machine_(machine),
        python_(python),
        site_(copy.folder->path),
        already_read_(already_read),
        result_{.framework = &package,
                .copy = copy,
                .core = copy.path,
                .packages = package.packages_claiming(*copy.folder),
                .hook_triggers = {package.module()},
                .lists_through_runtime = true,
                .compiler = {.xla = {.is_absent = true}}} {}

  std::optional<FrameworkInstallation> read() && {
    if (result_.packages.empty()) return std::nullopt;
    read_owner();
    find_files();
    find_host();
    choose_files();
    read_kind_of_build();
    if (result_.gpu_build == true) {
      read_cuda();
      read_libraries();
      read_kernels();
    }
    follow_own_loading(package_, machine_, python_, result_);
    return std::move(result_);
  }

 private:
  // Packages that share a module overwrite each other's files. The one whose RECORD has the sizes
  // that are now on disk was installed last.
  const InstalledPackage& owner() const {
    const auto share_on_disk = [&](const InstalledPackage& each) {
      const std::vector<WheelRecordEntry> files = compiled_files_of(machine_, each);
      return std::ranges::count_if(files,
                                   [&](const WheelRecordEntry& file) {
                                     return std::to_string(machine_.info(site_ / file.path).size) ==
                                            file.size;
                                   }) *
             1000 / std::max(std::ssize(files), std::ptrdiff_t{1});
    };
    // Of equals, the last is the newest.
    return *std::ranges::max_element(result_.packages.rbegin(), result_.packages.rend(), {},
                                     share_on_disk);
  }

  void read_owner() {
    const InstalledPackage& package =
        result_.package.emplace(result_.packages.size() == 1 ? result_.packages[0] : owner());
    recorded_ = compiled_files_of(machine_, package);
    for (const WheelRecordEntry& entry : recorded_) result_.own_files.push_back(site_ / entry.path);
    result_.version = package.version;
    result_.installed_by_conda = installer_of(machine_, package) == "conda";
    result_.official_wheel = !result_.installed_by_conda && !package.version.is_local() &&
                             !has(package_.list("compiled_on_install"), package.name);
    result_.built_for_python = python_built_for(machine_, package);
    if (first_version_for_numpy_2(catalog_, package_.module(), false).known()) {
      result_.imports = {{"numpy", "numpy", true}};
      result_.add_numpy_2_break();
    }
  }

  // A file that is gone counts too, if the package once had it.
  Paths files_matching(std::string_view pattern) const {
    const bool is_of_conda = consume(pattern, "PREFIX/");
    if (is_of_conda && !result_.installed_by_conda) return {};
    const Path root = is_of_conda ? python_.prefix : site_;
    const Path wanted = root / pattern;
    Paths files;
    for (const std::string& name : machine_.list(wanted.parent())) {
      const Path file = wanted.parent() / name;
      if (matches_pattern(wanted.name(), name) && is_compiled_file(name) &&
          name.ends_with(".dll") + name.ends_with(".pyd") == (machine_.is_windows() ? 1 : 0) &&
          machine_.exists(file))
        files.push_back(file);
    }
    for (const WheelRecordEntry& entry : files.empty() ? recorded_ : decltype(recorded_)()) {
      if (matches_pattern(pattern, entry.path)) files.push_back(site_ / entry.path);
    }
    return files;
  }

  void find_files() {
    for (const CatalogRow& row : package_.rows("files", result_.version)) {
      const bool is_imported = row.text("loaded") != "at_first_use";
      Paths files = files_matching(row.text("path"));
      // Another package for the same module may have left its files behind.
      if (has(package_.list("cpu_packages"), result_.package->name) && !is_imported &&
          !result_.installed_by_conda)
        continue;
      if (!files.empty()) groups_.push_back({std::move(files), is_imported});
    }
    if (!groups_.empty()) return;
    auto main = main_gpu_file(catalog_, machine_, python_, *result_.package, recorded_,
                              kMostFilesInspected);
    if (!main && !package_.has_row() && !recorded_.empty()) main = recorded_.front().path;
    if (!main) return;
    // Nothing shows whether the import loads it, or a later call.
    AlternativeFiles& group = groups_.emplace_back(AlternativeFiles{.is_imported = false});
    for (const WheelRecordEntry& entry : recorded_) {
      if (entry.path == *main ||
          (without_release_numbers(entry.path) == without_release_numbers(*main) &&
           suits_python(entry.path, python_) && machine_.binary(site_ / entry.path)))
        group.files.push_back(site_ / entry.path);
    }
  }

  void find_host() {
    const Framework* linked = nullptr;
    for (const AlternativeFiles& group : groups_) {
      if (linked == nullptr)
        linked = framework_linked_by(machine_, group.files.front(), package_.trainers());
    }
    const Framework* host =
        linked != nullptr ? linked : framework_named(package_.trainers(), package_.text("imports"));
    const bool is_only_tried = host != nullptr && package_.flag("runs_without_it");
    for (const Requirement& each : host == nullptr
                                       ? requirements_of(machine_, python_, *result_.package)
                                       : std::vector<Requirement>()) {
      const Framework* required = framework_called(package_.trainers(), each.name);
      if (required != nullptr && !required->info().libraries_for_extensions.empty())
        host = required;
    }
    if (host == nullptr) return;
    result_.imported_first = read_installed(*host, machine_, python_, already_read_);
    if (!is_only_tried && (linked != nullptr || package_.has_row())) result_.extends = host;
  }

  Version cuda_of_host() const {
    return result_.imported_first ? result_.imported_first->installation.cuda : Version();
  }

  Version cuda_of_alternative(const Path& file) const {
    const Version named = cuda_in_name(file.seen_from(site_));
    return named.known() ? named : cuda_of_file(catalog_, machine_, file);
  }

  // The CUDA that a package with a choice would take: its framework's, or one that is installed.
  Version cuda_in_use() const {
    if (cuda_of_host().known()) return cuda_of_host();
    for (const char* wheel : {"nvidia-cuda-runtime", "nvidia-cuda-runtime-cu12"}) {
      if (const auto runtime = find_package(python_, wheel)) return runtime->version;
    }
    return {};
  }

  // Puts first the file for the CUDA in use, else for the nearest older one, else for the nearest
  // newer one. Files for another major version go, unless nothing else is there.
  void keep_to_cuda_in_use(Paths& files) const {
    const Version wanted = cuda_in_use().first(2);
    if (files.size() < 2 || !wanted.known()) return;
    const auto distance = [&](const Path& file) {
      const Version cuda = cuda_of_alternative(file);
      const int older_by = wanted.minor_number() - cuda.minor_number();
      return std::tuple(cuda.known() && cuda.first(1) != wanted.first(1), older_by < 0,
                        std::abs(older_by));
    };
    std::ranges::stable_sort(files, {}, distance);
    if (!std::get<0>(distance(files.front())))
      std::erase_if(files, [&](const Path& each) { return std::get<0>(distance(each)); });
  }

  void choose_files() {
    const std::string variable = package_.text("cuda_variable");
    const std::string chosen = variable.empty() ? "" : machine_.value_of(variable);
    for (AlternativeFiles& group : groups_) {
      Paths& files = group.files;
      const Path* named = first_where(files, [&](const Path& each) {
        return !chosen.empty() && contains(each.name(), format_text("cuda{}.", chosen));
      });
      if (named != nullptr) files = {Path(*named)};
      keep_to_cuda_in_use(files);
      (group.is_imported ? result_.native_modules : result_.gpu_modules).push_back(files.front());
      if (files.size() > 1) result_.alternatives[files.front().text()] = files;
      const bool is_damaged = !machine_.binary(files.front());
      if (is_damaged || has_cuda_code(catalog_, machine_, files.front()))
        gpu_files_.push_back(files.front());
    }
    const Paths& all = gpu_files_.empty() ? result_.native_modules : gpu_files_;
    result_.caller = all.empty() ? Path() : all.back();
  }

  void read_kind_of_build() {
    const bool has_code_elsewhere =
        package_.flag("compiles_kernels") ||
        std::ranges::any_of(package_.rows("needs_package", result_.version),
                            [](const CatalogRow& each) { return each.flag("has_the_kernels"); });
    result_.gpu_build = !gpu_files_.empty() || has_code_elsewhere;
    const Builds builds = package_.builds_by_cuda();
    result_.gpu_package = result_.gpu_build == true || builds.empty() ? result_.package->name
                                                                      : builds.front().package.name;
    result_.cpu_build_sign = package_.text("cpu_build_sign");
    if (result_.cpu_build_sign.empty()) result_.cpu_build_sign = "has no file with CUDA code";
    if (has(package_.list("other_gpu_packages"), result_.package->name)) {
      result_.gpu_build = false;
      result_.other_gpu_support =
          result_.package->name + " needs no CUDA, and gpuready does not check it.";
    }
    result_.not_checked = package_.text("not_checked");
    if (package_.has_row() || result_.gpu_build == true || result_.gpu_modules.empty()) return;
    result_.caller = result_.gpu_modules.front();
    result_.gpu_build = true;
    result_.not_checked = "It has no GPU code and is linked to none of NVIDIA's libraries.";
  }

  Version stated_cuda() const {
    const std::string file = package_.text("version_file");
    const std::string text = file.empty() ? "" : machine_.text(site_ / file);
    return Version::find_in(before(after(text, "\ncuda_version"), "\n")).value_or(Version());
  }

  Version cuda_of_files() const {
    Version cuda = stated_cuda().first(2);
    for (const Path& file : gpu_files_) {
      if (!cuda.known()) cuda = cuda_of_file(catalog_, machine_, file);
    }
    const std::string pattern = package_.text("cuda_of_file");
    for (const Path& file : pattern.empty() ? Paths() : files_matching(pattern)) {
      if (!cuda.known()) cuda = cuda_of_file(catalog_, machine_, file);
    }
    if (!cuda.known()) cuda = cuda_in_name(result_.package->name);
    const auto partner = find_package(python_, package_.text("cuda_of_package"));
    if (!cuda.known() && partner) cuda = {partner->version.major_number(), 0};
    return cuda;
  }

  void read_cuda() {
    result_.cuda = cuda_of_files();
    if (!result_.cuda.known() && result_.extends != nullptr) result_.cuda = cuda_of_host();
    if (result_.cuda.known()) return;
    // It is at least as new as the newest GPU that it has code for.
    for (const Path& file : gpu_files_) {
      for (const GpuCodeTarget& target : machine_.nvcc_kernels(file).targets)
        result_.cuda =
            std::max(result_.cuda, architecture_of(catalog_, target.capability).first_cuda);
    }
    result_.cuda_may_be_newer = result_.cuda.known();
  }

  void add_opened_library(const CatalogRow& row) {
    const std::string stem = row.text("library");
    if (stem == "cudnn") {
      if (!result_.cudnn.known()) result_.add_cudnn(row.number("major"), When::FirstUse);
      return;
    }
    const std::string soname =
        soname_of(stem, suffix_in_toolkit(catalog_, stem, result_.cuda), site_.flavour());
    if (!result_.loads(soname)) result_.libraries.push_back({soname, When::FirstUse});
  }

  void read_libraries() {
    result_.libraries = {{driver_soname(site_.flavour())}};
    for (const Path& file : gpu_files_) result_.add_linked_libraries(machine_, file);
    for (const CatalogRow& row : package_.rows("opens", result_.version)) {
      if (result_.cuda.known()) add_opened_library(row);
    }
    if (!package_.rows("opens").empty() && !result_.cuda.known())
      result_.not_checked = "Its files do not show which CUDA it is for.";
    for (const Requirement& each : requirements_of(machine_, python_, *result_.package)) {
      if (each.name.starts_with("nvidia-")) result_.gpu_wheels.push_back({each.name, each.range});
    }
    if (package_.has_row()) return;
    for (const std::string& name : machine_.libraries_named_in(result_.caller)) {
      const CudaLibraryCatalogEntry* library = cuda_library(catalog_, name);
      if (library != nullptr && !is_optional_library(*library) && !result_.loads(name))
        result_.libraries.push_back({name, When::Optional});
    }
  }

  void read_kernels() {
    Paths files = gpu_files_;
    // Without a row, any file may be the one for this GPU.
    for (const Path& file : package_.has_row() ? Paths() : result_.own_files) {
      if (files.size() < kMostFilesInspected && result_.alternatives.empty()) add_once(files, file);
    }
    KernelSet kernels;
    for (const Path& file : files) {
      if (is_bundled_from_nvidia(catalog_, file)) continue;
      for (const GpuCodeTarget& target : machine_.nvcc_kernels(file).targets)
        add_once(kernels, target);
    }
    sort_targets(kernels);
    if (!kernels.empty() && !package_.flag("compiles_kernels")) result_.gpu_code = {kernels};
    if (package_.flag("compiles_kernels") && result_.not_checked.empty())
      result_.gpu_code = {KernelSet()};
    result_.lowest_listed_capability = to_int(package_.text("oldest_gpu")).value_or(0);
    if (package_.flag("compiles_kernels") && result_.cuda.known()) {
      result_.lowest_listed_capability =
          std::max(result_.lowest_listed_capability, oldest_capability_of(catalog_, result_.cuda));
    }
  }

  const GpuPackageAsFramework& package_;
  const Catalog& catalog_;
  const Machine& machine_;
  const Python& python_;
  Path site_;
  FrameworksAlreadyRead& already_read_;
  FrameworkInstallation result_;
  std::vector<WheelRecordEntry> recorded_;
  std::vector<AlternativeFiles> groups_;
  Paths gpu_files_;  // those of the chosen files that use CUDA
};

}  // namespace

std::optional<FrameworkInstallation> read_package(const GpuPackageAsFramework& package,
                                                  const Machine& machine, const Python& python,
                                                  const ModuleLocation& copy,
                                                  FrameworksAlreadyRead& already_read) {
  return PackageReader(package, machine, python, copy, already_read).read();
}

std::shared_ptr<const FrameworkInSharedProcess> read_installed(
    const Framework& framework, const Machine& machine, const Python& python,
    FrameworksAlreadyRead& already_read) {
  for (const auto& each : already_read) {
    if (each->installation.framework == &framework) return each;
  }
  const std::vector<ModuleLocation> copies = find_module(machine, python, framework.module());
  if (copies.empty()) return nullptr;
  const GpuPackageAsFramework* package = as_gpu_package(framework);
  auto installation = package != nullptr
                          ? read_package(*package, machine, python, copies.front(), already_read)
                          : framework.read(machine, python, copies.front());
  if (!installation) return nullptr;
  Paths preloads = read_hook(machine, python, framework, &*installation).effect().preloads;
  return already_read.emplace_back(std::make_shared<const FrameworkInSharedProcess>(
      FrameworkInSharedProcess{std::move(*installation), std::move(preloads)}));
}

}  // namespace gpuready
