#include <algorithm>

#include "analysis/diagnose/checks.h"
#include "analysis/diagnose/driver/driver_faults.h"
#include "analysis/diagnose/libraries/library_packages.h"
#include "analysis/diagnose/libraries/preload_search.h"
#include "analysis/diagnose/machine/check_windows.h"
#include "analysis/diagnose/machine/cluster.h"
#include "analysis/diagnose/remedies/advice.h"
#include "analysis/diagnose/remedies/other_builds.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/base/quoting.h"
#include "model/catalog/codes.h"

namespace gpuready {
namespace {

// One fault, with its root cause.
struct LibraryProblemWithCause {
  std::string code;
  DiagnosedLibraryProblem fault;
  std::string evidence;
  Path culprit;
};

using FaultGroup = std::vector<LibraryProblemWithCause>;

// "cuDNN, cuBLAS and 4 more", the best known first.
Strings titles_in(const Catalog& catalog, const FaultGroup& group) {
  Strings titles;
  for (const CudaLibraryCatalogEntry& library : cuda_libraries(catalog)) {
    const auto is_it = [&](const LibraryProblemWithCause& each) {
      return cuda_library(catalog, each.fault.soname) == &library;
    };
    if (std::ranges::any_of(group, is_it)) titles.push_back(library.title);
  }
  for (const LibraryProblemWithCause& each : group)
    add_once(titles, title_of(catalog, each.fault.soname));
  return titles;
}

class LibraryCheck {
 public:
  LibraryCheck(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey,
               const LibraryCopyFinder& copies, const std::vector<Gpu>& gpus)
      : context_(context),
        installation_(*context.installation),
        survey_(survey),
        gpus_(gpus),
        copies_(copies),
        plan_(search_preloads(context, survey, copies_, gpus)) {}

  Findings run() const {
    std::vector<FaultGroup> groups;
    for (const DiagnosedLibraryProblem& fault : survey_.faults()) {
      const LibraryProblemWithCause explained = explain(fault);
      if (explained.code.empty()) continue;
      // A missing libcuda.so gets its own finding: GPUs are still listed without it.
      FaultGroup* group = first_where(groups, [&](const FaultGroup& each) {
        return each[0].code == explained.code && fault.soname != kUnversionedDriver &&
               each[0].fault.is_rarely_met == fault.is_rarely_met;
      });
      (group == nullptr ? groups.emplace_back() : *group).push_back(explained);
    }
    // What has to be installed comes before what is only off the path.
    std::ranges::stable_sort(groups, {}, [](const FaultGroup& group) {
      return std::pair(group[0].fault.stage == DiagnosedLibraryProblem::FailureStage::FirstUse,
                       group[0].code == "library-off-path");
    });
    Findings findings;
    for (FaultGroup& group : groups) {
      const auto is_cudnn = [](const LibraryProblemWithCause& each) {
        return stem_of(each.fault.soname) == "cudnn";
      };
      std::ranges::stable_partition(group, is_cudnn);
      findings.push_back(report(group));
    }
    return findings;
  }

 private:
  std::string with_route(const DiagnosedLibraryProblem& fault) const {
    const bool routed = fault.rule.kind != LibrarySearchRule::Kind::FullPath &&
                        fault.rule.kind != LibrarySearchRule::Kind::Runpath;
    return format_text("{}{} {}.", context_.show(fault.file),
                       routed ? ", found through " + describe(fault.rule) + "," : "", fault.detail);
  }

  LibraryProblemWithCause explain(const DiagnosedLibraryProblem& fault) const {
    const auto loaded_as = [&](const char* code) {
      return LibraryProblemWithCause{code, fault, with_route(fault), fault.file};
    };
    if (is_visual_cpp_runtime(fault.soname)) return {};  // check_windows reports it
    switch (fault.kind) {
      case DiagnosedLibraryProblem::Kind::Absent: return explain_absence(fault);
      case DiagnosedLibraryProblem::Kind::Unusable: return loaded_as("library-unreadable");
      case DiagnosedLibraryProblem::Kind::Mixed: return loaded_as("library-mixed");
      case DiagnosedLibraryProblem::Kind::TooOld: return loaded_as("library-too-old");
      case DiagnosedLibraryProblem::Kind::CudnnTooOld: return loaded_as("cudnn-too-old");
      case DiagnosedLibraryProblem::Kind::CudnnDropsGpu: return loaded_as("gpu-too-old");
      case DiagnosedLibraryProblem::Kind::StackRefused: return loaded_as("execstack-refused");
      case DiagnosedLibraryProblem::Kind::RuntimeTooOld: break;
    }
    return loaded_as(fault.lacks.starts_with("GLIBC_") ? "glibc-too-old" : "libstdcxx-too-old");
  }

  std::string why_not_searched(const std::string& soname, const Path& folder) const {
    if (context_.machine.is_windows()) return why_windows_misses(context_, folder);
    return format_text("which is not on {} search path",
                       is_driver_library(soname) ? "the loader's" : "this release's");
  }

  LibraryProblemWithCause explain_absence(const DiagnosedLibraryProblem& fault) const {
    const std::string& soname = fault.soname;
    if (soname == kUnversionedDriver) {
      return {"library-off-path", fault,
              format_text("{} opens libcuda.so, and the loader knows only libcuda.so.1.",
                          fault.needed_by.name())};
    }
    // A damaged file where the loader looks is the cause, even if a spare copy lies elsewhere.
    if (!fault.passed_over.empty()) {
      const FileRejectedByLoader& file = fault.passed_over.front();
      if (copies_.usable(soname).empty() || package_holding(context_, file.path)) {
        return {"library-unreadable", fault,
                format_text("{} {}.", context_.show(file.path), file.reason), file.path};
      }
    }
    if (is_zlib(soname) && (!is_dll(soname) || copies_.usable(soname).empty()))
      return {"zlib-missing", fault, format_text("{} needs {}.", fault.needed_by.name(), soname)};
    if (const Paths usable = copies_.usable(soname); !usable.empty()) {
      return {"library-off-path", fault,
              format_text("{} is in {}, {}.", soname, context_.show(usable[0].parent()),
                          why_not_searched(soname, usable[0].parent())),
              usable[0]};
    }
    if (const auto broken = copies_.broken(soname); !broken.empty()) {
      return {"library-unreadable", fault,
              format_text("{} {}.", context_.show(broken[0].first), broken[0].second),
              broken[0].first};
    }
    if (is_driver_library(soname)) return {};  // the driver check reports it
    if (const Paths others = copies_.other_versions(soname); !others.empty()) {
      return {"library-wrong-major", fault,
              format_text("It needs {}, and {} has {}.", soname, context_.show(others[0].parent()),
                          others[0].name()),
              others[0]};
    }
    return {"library-missing", fault,
            format_text("{} is not in this environment, in a CUDA toolkit or on {}.", soname,
                        context_.machine.is_windows() ? "PATH" : "the library path")};
  }

  std::string summarise(const FaultGroup& group) const {
    const std::string& code = group[0].code;
    const Strings titles = titles_in(context_.catalog(), group);
    const std::string names = at_sentence_start(join_with_and(titles));
    const bool one = titles.size() == 1;
    if (group[0].fault.soname == kUnversionedDriver)
      return "This cuDNN cannot find the driver, so the first convolution will fail.";
    if (code == "library-off-path") {
      const auto from_pip = [](const LibraryProblemWithCause& each) {
        return contains(each.culprit.with_slashes(), "-packages/nvidia/");
      };
      const char* where = std::ranges::all_of(group, from_pip)
                              ? (one ? "where pip put it" : "where pip put them")
                              : (one ? "where it is" : "where they are");
      return format_text("{} {} installed, but {} does not look {}.", names, one ? "is" : "are",
                         context_.title(), where);
    }
    if (code == "library-missing") {
      const bool part = stem_of(group[0].fault.soname).starts_with("cudnn_");
      return part && one ? "A part of cuDNN is missing."
                         : format_text("{} {} not installed.", names, one ? "is" : "are");
    }
    if (code == "library-wrong-major") {
      return format_text(
          "{} {} installed in the wrong version: this {} needs CUDA {}{}.", names,
          one ? "is" : "are", context_.title(),
          installation_.cuda.first(installation_.cuda < Version{11, 1} ? 2 : 1).text(),
          installation_.cudnn.known() ? " and cuDNN " + installation_.cudnn.first(1).text() : "");
    }
    if (code == "library-unreadable")
      return format_text("{} {} there, but cannot be loaded.", names, one ? "is" : "are");
    if (code == "library-mixed")
      return format_text("{} {} not match the other libraries that load.", names,
                         one ? "does" : "do");
    if (code == "library-too-old")
      return format_text("{} {} too old for this {}.", names, one ? "is" : "are", context_.title());
    if (code == "cudnn-too-old")
      return format_text("cuDNN is too old: this {} needs {} or newer.", context_.title(),
                         installation_.cudnn.first(2).text());
    if (code == "gpu-too-old")
      return format_text("This cuDNN no longer supports the {}.", gpus_.front().name);
    if (code == "execstack-refused") {
      return format_text("{} {} an executable stack, which glibc {} refuses.", names,
                         one ? "asks for" : "ask for", context_.machine.host().glibc.text());
    }
    if (code == "zlib-missing") return "zlib is not installed.";
    return format_text("The {} that loads is too old.",
                       code == "glibc-too-old" ? "C library" : "C++ library (libstdc++)");
  }

  Finding report(const FaultGroup& group) const {
    // The evidence is about the library that the summary names first.
    const std::string title = titles_in(context_.catalog(), group).front();
    const LibraryProblemWithCause* named =
        first_where(group, [&](const LibraryProblemWithCause& each) {
          return title_of(context_.catalog(), each.fault.soname) == title;
        });
    Finding finding{.code = group[0].code,
                    .summary = summarise(group),
                    .evidence = {(named == nullptr ? group[0] : *named).evidence}};
    if (group[0].fault.is_rarely_met) {
      finding.severity = Severity::Warning;
      finding.evidence.emplace_back("Ordinary training does without that part.");
      finding.doubt = "some operations may fail";
    }
    DiagnosedLibraryProblems unfixed;
    for (const LibraryProblemWithCause& each : group) {
      finding.subjects.push_back(each.fault.soname);
      if (!each.fault.lacks.empty()) add_once(finding.subjects, each.fault.lacks);
      if (each.fault.kind == DiagnosedLibraryProblem::Kind::Mixed && !each.fault.needed_by.empty())
        add_once(finding.subjects, each.fault.needed_by.name());
      if (!plan_.fixes(each.fault) ||
          (each.code == "library-unreadable" && package_holding(context_, each.culprit)))
        unfixed.push_back(each.fault);
    }
    if (finding.code == "cudnn-too-old") finding.subjects.push_back(survey_.cudnn_version().text());
    if (finding.code == "gpu-too-old") finding.subjects.push_back(gpus_.front().name);
    add_remedy(finding, group, unfixed);
    if (finding.code == "library-missing" || finding.code == "library-wrong-major") {
      if (const auto line = line_for_modules(context_))
        finding.remedy +=
            "\nOr use your cluster's modules, here and in your job's script:\n  " + *line;
    }
    return finding;
  }

  void add_remedy(Finding& finding, const FaultGroup& group,
                  const DiagnosedLibraryProblems& unfixed) const {
    const LibraryProblemWithCause& first = group[0];
    // If a library off the path is blocked only by another fault, that fault's fix comes first.
    if (unfixed.empty() || finding.code == "library-off-path") {
      const bool displaces = first.fault.kind != DiagnosedLibraryProblem::Kind::Absent;
      offer(context_, finding, {.preloads = plan_.preloads, .links = plan_.links},
            (displaces ? format_text("makes {} load the right copy, which is installed too; ",
                                     context_.title())
                       : "") +
                effect_of_hook(context_));
      const auto is_pending = [&](const LibraryProblemWithCause& each) {
        return awaits_new_terminal(context_, each.culprit.parent());
      };
      if (finding.code == "library-off-path" && std::ranges::all_of(group, is_pending))
        finding.remedy +=
            "\nOr close this terminal and the program that it runs in, and open a new one.";
    } else if (finding.code == "library-unreadable" && context_.machine.is_file(first.culprit) &&
               !context_.machine.binary(first.culprit) &&
               !context_.machine.may(FileAccessMode::Read, first.culprit) &&
               !context_.machine.is_windows()) {
      finding.remedy = "Let everyone read it. This needs its owner, or root:\n  " +
                       as_owner_of(context_.machine, first.culprit,
                                   shell_line({"chmod", "a+r", first.culprit.normal().text()}));
      finding.fix = download_for(context_, unfixed, gpus_);
    } else if (finding.code == "execstack-refused") {
      finding.remedy = format_text(
          "Allow it, which turns off one security protection in the programs that you start:\n  "
          "{}\n"
          "Or use a later release, which does not ask for it:\n{}",
          assignment(context_.machine, "GLIBC_TUNABLES", "glibc.rtld.execstack=2"),
          new_environment_command(context_.framework));
    } else if (offer_cuda_of_other_framework(finding)) {
      return;
    } else if (const auto download = download_for(context_, unfixed, gpus_)) {
      offer(context_, finding, *download,
            download->packages
                ? effect_of(*download->packages)
                : format_text("uses conda to put CUDA {} and cuDNN into this environment",
                              installation_.cuda.first(2).text()));
    } else {
      add_manual_remedy(finding, first);
    }
    // Name the variable even where fix can work round it.
    const std::string variable = first.fault.rule.variable();
    if (!variable.empty() && !has(finding.subjects, variable)) {
      const std::string remedy = finding.remedy.text();
      blame_path_entry(context_, finding, variable, first.fault.file.parent());
      finding.remedy = remedy;
    }
  }

  // Two CUDAs would share one cuDNN, so switch to the CUDA that another framework already uses.
  bool offer_cuda_of_other_framework(Finding& finding) const {
    return std::ranges::any_of(context_.installed_frameworks.in_process,
                               [&](const FrameworkInSharedProcess& other_framework) {
                                 return other_framework.installation.framework->info().trains &&
                                        offer_build_for_cuda(
                                            context_, other_framework.installation.cuda, finding);
                               });
  }

  void add_manual_remedy(Finding& finding, const LibraryProblemWithCause& first) const {
    const Python& python = *context_.python;
    if (!first.fault.rule.variable().empty() && !first.fault.file.is_in(python.prefix)) {
      blame_path_entry(context_, finding, first.fault.rule.variable(), first.fault.file.parent());
    } else if (is_driver_library(first.fault.soname)) {
      finding.remedy =
          driver_advice(context_, {}, capability_on_bus(context_.catalog(), context_.machine));
    } else if (finding.code == "zlib-missing" && context_.machine.is_windows()) {
      finding.remedy = find_code(context_.catalog(), finding.code)->row.text("on_windows");
    } else if (finding.code == "zlib-missing") {
      const LinuxDistributionCommands distribution =
          read_distribution(context_.catalog(), context_.machine);
      finding.remedy =
          distribution.zlib.empty()
              ? "As root, install your distribution's zlib package."
              : "Install it, which needs root:\n  " +
                    as_root(context_.machine, distribution.install + " " + distribution.zlib);
    } else if (finding.code == "libstdcxx-too-old" && python.kind == Python::Kind::Conda &&
               first.fault.file.normal().is_in(python.prefix)) {
      finding.remedy =
          "Update conda's copy:\n  " + shell_line({"conda", "update", "-p", python.prefix.text(),
                                                   "-c", "conda-forge", "libstdcxx-ng"});
    } else if (first.fault.kind == DiagnosedLibraryProblem::Kind::RuntimeTooOld) {
      finding.remedy = format_text(
          "This system is older than the package was built for. Use conda-forge's {}, "
          "which brings its own "
          "runtime, or a container. Do not replace the system's libraries by hand.",
          context_.title());
    } else {
      finding.remedy = format_text("Reinstall the package that provides {}.", first.fault.soname);
    }
  }

  const DoctorCheckInputs& context_;
  const FrameworkInstallation& installation_;
  const LibraryLoadSimulation& survey_;
  const std::vector<Gpu>& gpus_;
  const LibraryCopyFinder& copies_;
  PreloadPlan plan_;
};

}  // namespace

Findings check_libraries(const DoctorCheckInputs& context, const LibraryLoadSimulation& survey,
                         const LibraryCopyFinder& copies, const std::vector<Gpu>& gpus) {
  return LibraryCheck(context, survey, copies, gpus).run();
}

}  // namespace gpuready
