#include "analysis/image/check_image.h"

#include "analysis/image/failed_installs.h"
#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

enum class GpuBrand { Unknown, GeForce, Workstation, DataCentre };

GpuBrand brand_of(const Catalog& catalog, const TargetMachine& target) {
  Strings names = words(upper(target.typed), " ,=-");
  for (const Gpu& gpu : target.gpus) append(names, words(upper(gpu.name), " -"));
  const auto has_word_of = [&](const char* list) {
    return std::ranges::any_of(names, [&](const std::string& each) {
      return !to_int(each) && is_in_image_list(catalog, list, each);
    });
  };
  if (has_word_of("data_centre") ||
      is_in_image_list(catalog, "data_centre", std::to_string(target.capability())))
    return GpuBrand::DataCentre;
  if (has_word_of("workstation")) return GpuBrand::Workstation;
  const auto is_geforce = [](const std::string& each) {
    return each.starts_with("RTX") || each.starts_with("GTX") || each == "GEFORCE";
  };
  return std::ranges::any_of(names, is_geforce) ? GpuBrand::GeForce : GpuBrand::Unknown;
}

// NVIDIA's runtime holds the driver against the image's NVIDIA_REQUIRE_CUDA.
void check_base(const Catalog& catalog, const DockerStage& stage, const TargetMachine& target,
                DockerfileCheckResult& verdict) {
  const BaseImage& base = stage.base;
  const Version newest = target.newest_cuda(catalog);
  if (!newest.known() || !base.cuda.known() || newest >= base.cuda.first(2)) return;
  // Within one major version of CUDA, NVIDIA supports its images on a data centre's older drivers.
  const GpuBrand brand = brand_of(catalog, target);
  if (base.is_nvidias_build &&
      (brand != GpuBrand::DataCentre || newest.first(1) < base.cuda.first(1)))
    verdict.doubts.push_back(format_text("It is not known whether {} runs on a driver for CUDA {}.",
                                         base.name, newest.text()));
  if (base.kind != BaseImage::Kind::Cuda || stage.variables.contains("NVIDIA_DISABLE_REQUIRE") ||
      stage.variables.contains("NVIDIA_REQUIRE_CUDA"))
    return;
  const CatalogRow& row = image_tables(catalog).row_for("cuda", base.cuda);
  const bool is_listed = has(row.list("branches"), target.driver.first(1).text());
  if (is_listed && (row.flag("for_geforce") || brand > GpuBrand::GeForce)) return;
  const bool is_sure = !row.list("branches").empty() && (!is_listed || brand == GpuBrand::GeForce);
  if (!is_sure)
    verdict.doubts.push_back(format_text(
        "Whether NVIDIA's runtime starts {} there depends on the exact card and tag.", base.name));
  verdict.findings.push_back(
      {.code = "driver-too-old",
       .severity = is_sure ? Severity::Error : Severity::Warning,
       .summary =
           format_text("The base image is for CUDA {}, and driver {} supports only up to {}.",
                       base.cuda.first(2).text(), target.driver.text(), newest.text()),
       .subjects = {base.name, target.driver.text()},
       .evidence = {format_text("{}: FROM {}", base.place, base.name),
                    format_text(
                        "NVIDIA's runtime refuses to start it{}: \"unsatisfied condition\".",
                        is_sure && !is_listed ? "" : " on a GeForce card")},
       .remedy = format_text(
           "Use a base image for CUDA {} or older, or install driver {} or newer on the host.",
           newest.text(),
           bundled_driver(catalog, base.cuda.first(2), DriverOperatingSystem::Linux).text())});
}

Finding absent_base(const BaseImage& base) {
  return {.code = "release-unknown",
          .summary = format_text("{}: there is no image called {}.", kBuildStops, base.name),
          .subjects = {base.name},
          .evidence = {format_text("{}: FROM {}", base.place, base.name),
                       format_text("NVIDIA has no such tag: {}.", base.fault_in_tag)},
          .remedy = "Choose one from https://hub.docker.com/r/nvidia/cuda/tags"};
}

Finding absent_python(const TextWithFileLocation& package, const BaseImage& base) {
  return {.code = "python-unsupported",
          .summary = format_text("{}: apt has no {} there.", kBuildStops, package.text),
          .subjects = {package.text, base.name},
          .evidence = {format_text("{} installs it.", package.place),
                       format_text("{}: FROM {}", base.place, base.name)},
          .remedy = format_text("Take Python {}, or get another with `uv venv --python`.",
                                join(base.pythons_of_apt, " or "))};
}

Finding refused_install(const DockerStage& stage) {
  return {
      .code = "externally-managed",
      .summary = format_text("{}: pip refuses to change the system's own Python.", kBuildStops),
      .subjects = {stage.base.name},
      .evidence = {*stage.refused_install + " installs into it.",
                   format_text("{}: FROM {}", stage.base.place, stage.base.name)},
      .remedy =
          "Install into a venv, or add this above that line:\n  ENV PIP_BREAK_SYSTEM_PACKAGES=1"};
}

// The one that the image's PATH leads to, unless only another has a framework.
ImagePackages packages_in(DockerStage& stage, const Frameworks& known, const ImageSolver& solver) {
  const std::string usual = stage.environments.key_for("python", stage.values["PATH"]);
  std::vector<ImagePackages> with_framework;
  std::vector<ImagePackages> others;
  ImagePackages without;
  for (const auto& [key, environment] : stage.environments.all()) {
    ImagePackages packages =
        replay_installs(stage.base, environment, key == ImageEnvironments::kSystem, known, solver);
    // A base image's own framework is not what a Dockerfile with a venv is about.
    const bool is_untouched = environment.installs.empty() && stage.environments.all().size() > 1;
    if (key == usual && !packages.frameworks.empty() && !is_untouched) return packages;
    append(without.stops, packages.stops);
    append(packages.doubts, packages.unbuilt_users);
    for (const std::string& doubt : packages.doubts) add_once(without.doubts, doubt);
    if (packages.frameworks.empty() && !environment.installs.empty()) others.push_back(packages);
    if (!packages.frameworks.empty()) with_framework.push_back(std::move(packages));
  }
  if (with_framework.size() > 1)
    std::erase_if(with_framework,
                  [](const ImagePackages& each) { return each.frameworks[0].is_of_base; });
  if (with_framework.size() == 1) return with_framework.front();
  if (with_framework.empty() && others.size() == 1 && without.doubts.empty()) return others.front();
  if (!with_framework.empty())
    without.doubts = {"Several of its environments have a framework, and none is on PATH."};
  return without;
}

// ldconfig takes the newer of the image's driver and the host's.
Finding own_driver(const TextWithFileLocation& driver, const TargetMachine& target) {
  const int branch = to_int(split(driver.text, "-").back()).value_or(0);
  return {
      .code = "driver-mismatch",
      .severity = target.driver.known() && branch > target.driver.major_number()
                      ? Severity::Error
                      : Severity::Warning,
      .summary = "The image installs a driver, which can hide the host's.",
      .subjects = {driver.text},
      .evidence =
          {format_text("{} installs {}.", driver.place, driver.text),
           "A driver's library works only with the kernel module of exactly the same version."},
      .remedy =
          "Remove it: the host's driver is passed in when the container starts. For the toolkit "
          "alone, install cuda-toolkit-X-Y."};
}

std::optional<Finding> check_stubs(const DockerStage& stage) {
  const auto path = stage.variables.find("LD_LIBRARY_PATH");
  const Strings folders = path == stage.variables.end() ? Strings() : words(path->second.text, ":");
  const auto holds_link = [&](const std::string& folder) {
    return stage.stub_link &&
           (Path(folder) == Path(stage.stub_link->text) ||
            (Path(folder).name() == "stubs" && Path(stage.stub_link->text).name() == "stubs"));
  };
  const std::string* stubs = first_where(folders, holds_link);
  if (stubs == nullptr)
    stubs =
        first_where(folders, [](const std::string& each) { return Path(each).name() == "stubs"; });
  if (stubs == nullptr && !(stage.stub_link && stage.lists_stubs)) return std::nullopt;
  Finding finding{
      .code = "driver-stub",
      .severity = Severity::Warning,
      .summary =
          "The toolkit's stubs stay on the library path, and can be loaded instead of the driver.",
      .subjects = {stubs != nullptr ? *stubs : stage.stub_link->text},
      .remedy = "Use the stubs only within the RUN that compiles."};
  if (stubs != nullptr) {
    finding.evidence.push_back(
        format_text("{} puts {} on LD_LIBRARY_PATH.", path->second.place, *stubs));
    const bool has_earlier_folder = std::any_of(folders.data(), stubs, [](const std::string& each) {
      return contains(each, "-linux-gnu") || each == "/usr/lib64";
    });
    if (!holds_link(*stubs) || has_earlier_folder) return finding;
    finding.severity = Severity::Error;
    finding.summary = "The toolkit's stub will be loaded in place of the real driver.";
  }
  finding.evidence.push_back(
      format_text("{} gives a stub the driver's name.", stage.stub_link->place));
  return finding;
}

Finding uncompiled(const Catalog& catalog, const SourcePackageNeedingMissingNvcc& each) {
  const std::string& name = each.package.text;
  const bool stops = is_in_image_list(catalog, "needs_nvcc", name);
  return {
      .code = "toolchain-missing",
      .severity = stops ? Severity::Error : Severity::Warning,
      .summary =
          stops ? format_text("{} at {}, which needs nvcc.", kBuildStops, name)
                : format_text("{} will be compiled without its GPU code, because there is no nvcc.",
                              name),
      .subjects = {name, each.base},
      .evidence = {format_text("{} installs it, and {} has no nvcc.", each.package.place,
                               each.base)},
      .remedy =
          "Install it in a stage on a devel image of the same CUDA, or give a prebuilt wheel by "
          "its "
          "URL."};
}

std::optional<Finding> check_variable(const Catalog& catalog, const std::string& name,
                                      const TextWithFileLocation& setting,
                                      const Frameworks& installed) {
  const std::string value = lower(setting.text);
  const CatalogRow* row = variable_row(catalog, name);
  const bool is_read = row != nullptr && std::ranges::any_of(installed, [&](const Framework* each) {
                         return each->module() == row->text("read_by");
                       });
  Finding finding{
      .code = "gpu-hidden",
      .summary = name + " hides every GPU.",
      .subjects = {name},
      .evidence = {format_text("{} sets {} to \"{}\".", setting.place, name, setting.text)},
      .remedy = "Remove that setting."};
  if (hides_gpus(name, value) || (is_read && !value.empty() && value == row->text("for_cpu")))
    return finding;
  // --gpus overrides it, but --runtime=nvidia does not.
  if (name == "NVIDIA_VISIBLE_DEVICES" && (value == "none" || value == "void")) {
    finding.severity = Severity::Warning;
    return finding;
  }
  if (name != "NVIDIA_DRIVER_CAPABILITIES" || value.empty() || contains(value, "compute") ||
      contains(value, "all") || contains(value, "$"))
    return std::nullopt;
  finding.code = "driver-missing";
  finding.summary =
      "Without `compute` among the capabilities, the runtime leaves CUDA's driver out.";
  finding.remedy = "Set it to compute,utility.";
  return finding;
}

}  // namespace

bool may_have_compatibility_driver(const Catalog& catalog, const BaseImage& base,
                                   const TargetMachine& target) {
  return base.kind == BaseImage::Kind::Cuda && brand_of(catalog, target) != GpuBrand::GeForce;
}

bool hides_gpus(const std::string& variable, const std::string& value) {
  return variable == "CUDA_VISIBLE_DEVICES" && has(Strings{"", "-1", "all", "none"}, lower(value));
}

DockerfileCheckResult check_image(DockerStage stage, const TargetMachine& target,
                                  const Frameworks& known, const ImageSolver& solver) {
  DockerfileCheckResult verdict{.is_for_gpu = stage.base.kind == BaseImage::Kind::Cuda};
  if (!stage.other_platform.empty()) {
    verdict.doubts = {stage.other_platform};
    return verdict;
  }
  Findings& findings = verdict.findings;
  const ImagePackages packages = packages_in(stage, known, solver);
  if (stage.absent_base) findings.push_back(absent_base(*stage.absent_base));
  if (stage.absent_python) findings.push_back(absent_python(*stage.absent_python, stage.base));
  if (stage.refused_install) findings.push_back(refused_install(stage));
  append(findings, packages.stops);
  append(verdict.doubts, packages.may_stop);
  for (const SourcePackageNeedingMissingNvcc& each : stage.uncompiled)
    findings.push_back(uncompiled(catalog_of(known), each));
  check_base(catalog_of(known), stage, target, verdict);
  DockerfileCheckResult of_builds;
  check_builds(stage, packages, target, known, packages.stops.empty() ? verdict : of_builds);
  if (!stage.drivers.empty()) findings.push_back(own_driver(stage.drivers.front(), target));
  if (auto finding = check_stubs(stage)) findings.push_back(*finding);
  for (const auto& [name, setting] : stage.variables) {
    auto finding = check_variable(catalog_of(known), name, setting, verdict.frameworks);
    if (finding && !contains(stage.start_command, name)) findings.push_back(*finding);
  }
  if (contains(stage.start_command, "CUDA_VISIBLE_DEVICES"))
    verdict.doubts.emplace_back("The command that it starts with sets CUDA_VISIBLE_DEVICES.");
  if (stage.base.kind == BaseImage::Kind::Unknown && verdict.doubts.empty())
    verdict.doubts.push_back(stage.base.doubt());
  if (verdict.frameworks.empty() && verdict.doubts.empty()) {
    verdict.doubts = packages.doubts;
    if (verdict.doubts.empty())
      verdict.doubts.emplace_back(packages.is_complete || solver
                                      ? "It installs no framework."
                                      : "None of its lines names a framework. To learn whether a "
                                        "package brings one, add --online.");
  }
  return verdict;
}

}  // namespace gpuready
