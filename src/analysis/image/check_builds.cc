// Holds each framework in an image against the rules that resolve and doctor share.
#include "analysis/image/check_image.h"
#include "analysis/image/demands.h"
#include "analysis/resolve/constraints.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

class ImageBuildCheck {
 public:
  ImageBuildCheck(const DockerStage& stage, const ImagePackages& packages,
                  const FrameworkInImage& installed)
      : stage_(stage),
        base_(stage.base),
        packages_(packages),
        installed_(installed),
        framework_(*installed.framework),
        facts_(image_facts(framework_)) {
    read_extras();
    if (!installed.version.known() ||
        installed.version.first(2) > framework_.releases().back().series)
      return;
    for (const Build& each : framework_.builds_of(installed.version, {})) {
      if (each.version.label() == installed.label &&
          (each.extra.empty() || each.extra == selected_))
        build_ = each;
    }
    if (!build_ && !installed.label.empty())
      build_ = framework_.build_by_label(installed.version.with_label(installed.label));
    // The kernels of an older release are known only where they follow from its CUDA.
    if (build_ && installed.version.first(2) < build_->series) {
      build_->is_in_tables = true;
      if (!facts_.flag("has_labels")) build_.reset();
    }
  }

  const Framework& framework() const { return framework_; }

  const Build* build_with_libraries() const {
    return build_ && !is_for_cpu() && !takes_systems_ && framework_.info().brings_cuda ? &*build_
                                                                                       : nullptr;
  }

  bool is_for_cpu() const {
    const std::string& label = installed_.label;
    if (label == "cpu" || label == "xpu" || label.starts_with("rocm") ||
        contains(installed_.package, "-cpu"))
      return true;
    if (!facts_.list("plugins").empty()) return selected_.empty() && !may_have_plugin_;
    return !installed_.is_of_base && installed_.version.known() && !framework_.info().brings_cuda &&
           installed_.package == framework_.module() &&
           !framework_.has_gpu_support(
               {.package = installed_.package, .version = installed_.version});
  }

  void check(const Frameworks& known, const TargetMachine& target, bool has_other_framework,
             DockerfileCheckResult& verdict) const {
    Strings doubts;
    if (!installed_.doubt.empty()) doubts.push_back(installed_.doubt);
    std::optional<Finding> finding;
    bool is_sure = doubts.empty() || installed_.is_this_or_none;
    if (is_for_cpu() && !installed_.kind_is_sure) {
      if (doubts.empty()) append(doubts, packages_.doubts);
    } else if (is_for_cpu()) {
      finding = cpu_build();
      // Another package may bring the plugin.
      is_sure = !has_other_framework &&
                (is_sure || facts_.list("plugins").empty() || packages_.ranges.size() == 1);
    } else if (base_.kind == BaseImage::Kind::Musl) {
      finding = on_musl();
      is_sure = installed_.kind_is_sure;
    } else if (installed_.is_of_base && base_.is_nvidias_build) {
      weigh_nvidias_build(target, doubts);
    } else if (auto too_old = check_release_before_tables(target)) {
      finding = std::move(too_old);
    } else if (!build_ || (!facts_.list("plugins").empty() && selected_.empty())) {
      doubts.push_back(format_text("gpuready's tables lack the build of {} that it gets. {}",
                                   framework_.title(), installed_.origin));
    } else if (installed_.kind_is_sure) {
      finding = check_target(target, doubts);
      if (!finding) finding = check_libraries(doubts);
      if (!finding) finding = check_dependencies(doubts);
      if (!finding) finding = check_extensions(known, doubts);
    } else if (doubts.empty()) {
      append(doubts, packages_.doubts);
      doubts.push_back(format_text("It is not known which build of {} it gets. {}",
                                   framework_.title(), installed_.origin));
    }
    if (finding && !is_sure) finding->severity = Severity::Warning;
    if (!doubts.empty() && !(finding && finding->severity == Severity::Error))
      add_once(verdict.doubts, doubts.front());
    if (!finding) return;
    if (!is_sure && doubts.empty() && !has_other_framework)
      append(verdict.doubts, packages_.doubts);
    finding->framework = framework_.info().name;
    finding->evidence.insert(finding->evidence.begin(), installed_.origin);
    verdict.findings.push_back(*finding);
  }

 private:
  void read_extras() {
    for (const std::string& plugin : facts_.list("plugins")) {
      if (packages_.has_package(plugin)) selected_ = before(after(plugin, "-"), "-");
    }
    takes_systems_ =
        !selected_.empty() && !packages_.has_package("nvidia-cudnn-cu" + selected_.substr(4));
    const CatalogRow* first =
        first_where(image_tables(framework_.catalog())["extra"],
                    [&](const CatalogRow& each) { return each.list("names") == Strings{"cuda"}; });
    may_have_plugin_ = packages_.ranges.contains(facts_.text("old_plugin")) &&
                       !first->range("releases").allows(installed_.version);
    for (const std::string& extra : installed_.extras) {
      const CatalogRow* row =
          first_where(image_tables(framework_.catalog())["extra"], [&](const CatalogRow& each) {
            return each.text("framework") == framework_.info().name &&
                   has(each.list("names"), extra) && installed_.version.known() &&
                   each.range("releases").allows(installed_.version);
          });
      may_have_plugin_ = may_have_plugin_ ||
                         (row == nullptr && (contains(extra, "cuda") || contains(extra, "gpu")));
      if (row == nullptr || row->flag("gone")) continue;
      selected_ = row->text("selects");
      takes_systems_ = row->flag("takes_systems");
    }
  }

  Finding cpu_build() const {
    Finding finding{
        .code = "cpu-only-build",
        .summary = format_text("The image gets a {} that has no CUDA support.", framework_.title()),
        .subjects = {installed_.package},
        .remedy = format_text("If it is meant for a GPU, this writes a suitable Dockerfile:\n  "
                              "gpuready resolve {} --format dockerfile",
                              framework_.module())};
    if (!installed_.extras.empty() && contains(installed_.extras.back(), "cuda"))
      finding.evidence = {format_text("{} {} has no extra called {}, and pip only warns of that.",
                                      framework_.title(), installed_.version.text(),
                                      installed_.extras.back())};
    return finding;
  }

  Finding on_musl() const {
    return {.code = "python-unsupported",
            .summary =
                format_text("{} has no wheel for Alpine, which has no glibc.", framework_.title()),
            .subjects = {base_.name},
            .evidence = {format_text("{}: FROM {}", base_.place, base_.name)},
            .remedy = "Start from an image on Debian or Ubuntu, such as python:3.12-slim."};
  }

  void weigh_nvidias_build(const TargetMachine& target, Strings& doubts) const {
    constexpr int kOldestInAll = 75;
    if (target.capability() == 0) return;
    const Version first = architecture_of(framework_.catalog(), target.capability()).first_cuda;
    if (target.capability() < kOldestInAll || first > base_.oldest_cuda)
      doubts.push_back(format_text("It is not known whether the {} in {} has code for that GPU.",
                                   framework_.title(), base_.name));
  }

  std::optional<Finding> check_target(const TargetMachine& target, Strings& doubts) const {
    ReleaseQuery query{.framework = &framework_, .target = target};
    query.target.glibc = {};
    for (const ReleaseFilterRule& limit : constraints_of(query)) {
      if (limit.allows(*build_)) continue;
      const auto [code, objection] = limit.objection(*build_);
      const bool may_pass = code == "driver-too-old" &&
                            may_have_compatibility_driver(framework_.catalog(), base_, target) &&
                            base_.cuda.first(1) >= build_->cuda.first(1);
      if (may_pass)
        doubts.emplace_back(
            "The compatibility driver in the base image may make up for the host's.");
      return Finding{.code = code,
                     .severity = may_pass ? Severity::Warning : Severity::Error,
                     .summary = format_text("{} {}.", build_->name(), objection),
                     .subjects = {installed_.package, limit.name},
                     .remedy = format_text(
                         "To learn which release suits {}:\n  gpuready resolve {} --target {}",
                         limit.name, framework_.module(), as_option(target))};
    }
    return std::nullopt;
  }

  // It has no later CUDA than the first release in the tables, unless it is built another way.
  std::optional<Finding> check_release_before_tables(const TargetMachine& target) const {
    const auto& first = framework_.releases().front();
    if (build_ || !installed_.kind_is_sure || !installed_.version.known() ||
        target.capability() == 0 || installed_.version.first(2) >= first.series ||
        !facts_.list("plugins").empty())
      return std::nullopt;
    const Version needed = architecture_of(framework_.catalog(), target.capability()).first_cuda;
    if (facts_.flag("has_labels") || needed.first(1) <= first.cuda.first(1) || needed < Version{11})
      return std::nullopt;
    return Finding{
        .code = "gpu-too-new",
        .summary = format_text(
            "{} {} uses CUDA {} or an older one, and that GPU needs CUDA {} or newer.",
            framework_.title(), installed_.version.text(), first.cuda.text(), needed.text()),
        .subjects = {installed_.package},
        .remedy = format_text("To learn which release suits it:\n  gpuready resolve {} --target {}",
                              framework_.module(), as_option(target))};
  }

  Finding missing_from_base(const char* code, const std::string& what,
                            const std::string& instead) const {
    const Requirement usual = framework_.package_for(build_->version);
    return {
        .code = code,
        .summary =
            format_text("{} needs {}, and the base image has {}.", build_->name(), what, instead),
        .subjects = {installed_.package, base_.name},
        .evidence = installed_.is_of_base
                        ? Strings()
                        : Strings{format_text("{}: FROM {}", base_.place, base_.name)},
        .remedy = installed_.is_of_base
                      ? format_text("Add this line, which brings the right libraries:\n  RUN pip "
                                    "install '{}[{}]=={}'",
                                    usual.name, usual.extra, build_->version.text())
                      : format_text(
                            "Start from a devel image of nvidia/cuda for CUDA {} with cuDNN {} or "
                            "a later {}{}.",
                            build_->cuda.text(), build_->cudnn.text(), build_->cudnn.major_number(),
                            usual.extra.empty()
                                ? ""
                                : format_text(", or install {}[{}]", usual.name, usual.extra))};
  }

  std::optional<Finding> check_own_wheels(Strings& doubts) const {
    const auto is_this = [&](const std::string& range) {
      return VersionRange::parse(range).value().allows(build_->version);
    };
    if (std::ranges::none_of(facts_.list("misses_own_wheels"), is_this) || stage_.is_repaired)
      return std::nullopt;
    if (base_.kind != BaseImage::Kind::Plain || stage_.variables.contains("LD_LIBRARY_PATH") ||
        stage_.may_have_cuda) {
      doubts.push_back(
          format_text("{} does not find the libraries that pip installs for it, and it is not "
                      "known which it finds instead.",
                      build_->name()));
      return std::nullopt;
    }
    return Finding{
        .code = "library-off-path",
        .summary = format_text("{} does not find the CUDA libraries that pip installs for it.",
                               build_->name()),
        .subjects = {installed_.package},
        .remedy = kRepairInImage};
  }

  std::optional<Finding> check_libraries(Strings& doubts) const {
    if ((installed_.is_of_base && base_.libraries_match) ||
        (framework_.info().brings_cuda && !takes_systems_))
      return std::nullopt;
    const std::string extra = framework_.package_for(build_->version).extra;
    if (!takes_systems_ && !extra.empty() && has(installed_.extras, extra))
      return check_own_wheels(doubts);
    // CUDA wheels that another package installs may work for this framework too.
    const bool has_wheels =
        std::ranges::any_of(packages_.versions,
                            [](const auto& each) { return each.first.starts_with("nvidia-cu"); }) ||
        (!packages_.is_complete && packages_.frameworks.size() > 1);
    const bool is_listed = base_.kind == BaseImage::Kind::Plain ||
                           base_.kind == BaseImage::Kind::Cuda || base_.has_libraries;
    const bool may_be_too_old = base_.has_cudnn && base_.cudnn.size() == 1 &&
                                base_.cudnn == build_->cudnn.first(1) &&
                                build_->cudnn >= Version{8};
    if (stage_.may_have_cuda || stage_.is_repaired || !is_listed || has_wheels || may_be_too_old) {
      doubts.push_back(format_text("It is not known which CUDA libraries {} will find there.",
                                   framework_.title()));
      return std::nullopt;
    }
    const std::string cuda = "CUDA " + build_->cuda.text();
    const std::string cudnn = "cuDNN " + build_->cudnn.first(1).text();
    if (!base_.has_libraries)
      return missing_from_base("library-missing", cuda + "'s libraries", "none");
    if (!toolkit_suits(base_.cuda.first(2), *build_))
      return missing_from_base("library-wrong-major", cuda, base_.cuda.first(2).text());
    if (!base_.has_cudnn) return missing_from_base("library-missing", cudnn, "none");
    if (base_.cudnn.first(1) != build_->cudnn.first(1))
      return missing_from_base("library-wrong-major", cudnn, base_.cudnn.text());
    if (base_.cudnn.size() > 1 && base_.cudnn < build_->cudnn)
      return missing_from_base("cudnn-too-old", "cuDNN " + build_->cudnn.text(),
                               base_.cudnn.text());
    if (!base_.has_ptxas && (takes_systems_ || build_->version >= facts_.version("compiles_from")))
      return missing_from_base("libdevice-missing", "ptxas and libdevice to train", "neither");
    return std::nullopt;
  }

  std::optional<Finding> check_dependencies(Strings& doubts) const {
    for (const DependencyVersionLimit& each :
         stage_.is_repaired ? std::vector<DependencyVersionLimit>()
                            : framework_.dependency_limits(installed_.version, false)) {
      const Requirement limit = Requirement::parse(each.requirement).value();
      if (limit.range.text().empty()) continue;
      const auto version = packages_.versions.find(limit.name);
      const auto named = packages_.ranges.find(limit.name);
      const bool is_mild = is_in_image_list(framework_.catalog(), "mild_limits", limit.name);
      if (version != packages_.versions.end()
              ? !limit.range.allows(version->second)
              : named != packages_.ranges.end() && !limit.range.overlaps(named->second)) {
        // An installer keeps what is there, unless a line asks for another.
        const bool is_asked_for =
            named != packages_.ranges.end() && !limit.range.overlaps(named->second);
        if (!is_asked_for && is_in_image_list(framework_.catalog(), "usually_there", limit.name))
          continue;
        if (!is_asked_for && packages_.has_unlisted && !installed_.is_of_base &&
            base_.framework.empty()) {
          doubts.push_back(
              format_text("{} needs {}, and it is not known which version conda brings.",
                          build_->name(), each.requirement));
          continue;
        }
        return Finding{.code = "package-conflict",
                       .severity = is_mild ? Severity::Warning : Severity::Error,
                       .summary = format_text(
                           "{} needs {}, and the image gets {}.", build_->name(), each.requirement,
                           version != packages_.versions.end() ? version->second.text()
                                                               : named->second.text()),
                       .subjects = {limit.name},
                       .evidence = {format_text("That limit is because {}.", each.reason)},
                       .remedy = format_text("Add '{}' to what is installed.", each.requirement)};
      }
      const bool is_limited = version != packages_.versions.end() ||
                              is_in_image_list(framework_.catalog(), "usually_there", limit.name) ||
                              installed_.is_of_base || packages_.is_complete ||
                              (named != packages_.ranges.end() && !named->second.allows({999})) ||
                              (each.requirement == "numpy<2" &&
                               (packages_.python < Version{3, 9} ||
                                (!facts_.text("limits_numpy").empty() &&
                                 facts_.range("limits_numpy").allows(installed_.version))));
      const bool is_absent = !framework_.info().companions.empty() &&
                             packages_.ranges.size() == 1 && named == packages_.ranges.end();
      if (!is_limited && !is_mild && !is_absent)
        doubts.push_back(format_text(
            "{} needs {}, and no line says so. To learn which version it gets, add --online.",
            build_->name(), each.requirement));
    }
    return std::nullopt;
  }

  std::optional<Finding> check_extensions(const Frameworks& known, Strings& doubts) const {
    Findings misfits;
    for (const auto& [name, version] : packages_.versions) {
      const auto releases =
          packages_.ranges.contains(name)
              ? releases_for(framework_, {name, VersionRange::from("==", version)}, known)
              : std::nullopt;
      if (!releases || releases->allows(installed_.version)) continue;
      // A package loads in all patches of its release, and a companion's latest versions in several
      // releases.
      const bool is_companion = has(framework_.info().companions, name);
      if (releases->text().starts_with("==")
              ? releases->floor().value_or(Version()).first(2) == installed_.version.first(2)
              : is_companion)
        continue;
      // An old companion imports without its operators, and one for the next release may load.
      const Version made_for = releases->floor().value_or(Version());
      const bool may_load =
          is_companion &&
          (made_for < facts_.version("companions_fail_from") ||
           std::abs(made_for.minor_number() - installed_.version.minor_number()) < 2);
      if (may_load) doubts.push_back(format_text("It is not known whether {} loads there.", name));
      misfits.push_back(
          {.code = "package-conflict",
           .severity = may_load ? Severity::Warning : Severity::Error,
           .summary =
               format_text("{} {} was built for {}{}, and the image gets {}.", name, version.text(),
                           framework_.module(), releases->text(), installed_.version.text()),
           .subjects = {name},
           .evidence = {format_text("{} installs {}.", packages_.places.at(name), name)},
           .remedy = format_text("Name {}{} in each command that installs packages.",
                                 framework_.module(), releases->text())});
    }
    if (!misfits.empty()) return *std::ranges::min_element(misfits, {}, &Finding::severity);
    // Only a warning: some extensions download a prebuilt wheel, and others leave their GPU code
    // out.
    const Version& cuda = build_->cuda;
    if (!stage_.compiled || !facts_.flag("has_labels") || !base_.cuda.known() ||
        base_.cuda.major_number() == cuda.major_number())
      return std::nullopt;
    return Finding{
        .code = "toolkit-mismatch",
        .severity = Severity::Warning,
        .summary = format_text("{} cannot be compiled: nvcc is from CUDA {}, and {} has {}.",
                               stage_.compiled->text, base_.cuda.first(2).text(), build_->name(),
                               cuda.text()),
        .subjects = {stage_.compiled->text, base_.name},
        .evidence = {format_text("{} installs {}.", stage_.compiled->place, stage_.compiled->text)},
        .remedy = format_text("Start from a devel image of nvidia/cuda for CUDA {}.", cuda.text())};
  }

  const DockerStage& stage_;
  const BaseImage& base_;
  const ImagePackages& packages_;
  const FrameworkInImage& installed_;
  const Framework& framework_;
  const CatalogRow& facts_;
  std::string selected_;  // the extra that names its build
  bool may_have_plugin_ = false;
  bool takes_systems_ = false;
  std::optional<Build> build_;
};

}  // namespace

void check_builds(const DockerStage& stage, const ImagePackages& packages,
                  const TargetMachine& target, const Frameworks& known,
                  DockerfileCheckResult& verdict) {
  std::vector<ImageBuildCheck> all;
  all.reserve(packages.frameworks.size());
  for (const FrameworkInImage& each : packages.frameworks) all.emplace_back(stage, packages, each);
  const bool has_one_for_gpu = !std::ranges::all_of(all, &ImageBuildCheck::is_for_cpu);
  for (const ImageBuildCheck& each : all) {
    const FrameworkInfo& info = each.framework().info();
    const bool only_helps = std::ranges::any_of(all, [&](const ImageBuildCheck& other) {
      return has(info.reads_data_for, other.framework().module()) && !other.is_for_cpu();
    });
    const bool is_only_brought =
        has_one_for_gpu && each.is_for_cpu() && !packages.ranges.contains(info.module);
    if ((only_helps && (each.is_for_cpu() || !info.brings_cuda)) || is_only_brought) continue;
    verdict.frameworks.push_back(&each.framework());
    verdict.is_for_gpu = verdict.is_for_gpu || !each.is_for_cpu();
    each.check(known, target, has_one_for_gpu && each.is_for_cpu(), verdict);
  }
  Builds with_libraries;
  for (const ImageBuildCheck& each : all) {
    if (const Build* build = each.build_with_libraries()) with_libraries.push_back(*build);
  }
  if (has_one_for_gpu || (all.empty() && packages.is_complete))
    check_gpu_packages(stage, packages, target, with_libraries, known, verdict);
}

}  // namespace gpuready
