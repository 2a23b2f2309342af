#include "analysis/image/failed_installs.h"

#include "analysis/image/base_image.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

std::string name_at_start(std::string_view text) {
  return normalised_package_name(text.substr(0, text.find_first_of("=<>[{ ")));
}

}  // namespace

std::string package_from_other_source(std::string_view reasoning) {
  const Strings before_absent = words(before(reasoning, " was not found in the package registry"));
  if (contains(reasoning, " was not found in the") && !before_absent.empty())
    return name_at_start(before_absent.back());
  if (contains(reasoning, "there is no version of "))
    return name_at_start(after(reasoning, "there is no version of "));
  return contains(reasoning, " nvidia-") ? "nvidia-" + name_at_start(after(reasoning, " nvidia-"))
                                         : "";
}

std::optional<Finding> certain_failure(const Catalog& catalog, const ImageInstall& install,
                                       const std::string& reasoning, const Version& python,
                                       bool knows_all_installed) {
  const auto says_any = [&](const Strings& phrases) {
    return std::ranges::any_of(phrases,
                               [&](const auto& each) { return contains(reasoning, each); });
  };
  const bool other_source_may_help =
      install.source >= ImageInstall::Source::AlsoOther ||
      (install.source != ImageInstall::Source::Usual &&
       has_word_from_image_list(catalog, "differ_on_build_index", reasoning));
  // Before Python 3.9 an image's pip may be too old to mind a conflict.
  const bool is_between_packages =
      contains(replace_all(reasoning, "depends on Python", ""), " depend");
  if (other_source_may_help || install.is_locked || !install.minds_conflicts ||
      !install.failure_stops_build() || (is_between_packages && python < Version{3, 9}) ||
      says_any({"pre-release", "no usable", "invalid", "Too many"}))
    return std::nullopt;
  Finding finding{.subjects = {install.place},
                  .evidence = {install.place + " installs them.", reasoning}};
  const bool lacks_file = says_any({"not found", "no version", "no wheels", " available"});
  if (lacks_file &&
      (!knows_all_installed || has_word_from_image_list(catalog, "of_distributions", reasoning)))
    return std::nullopt;
  if (says_any({"requested Python version", "Python ABI tag", "Python implementation tag"})) {
    finding.code = "python-unsupported";
    finding.summary = format_text("{}: one of its packages is not made for Python {}.", kBuildStops,
                                  python.text());
    finding.remedy = "Pin versions that suit that Python, or start from another Python.";
  } else if (lacks_file) {
    finding.code = "release-unknown";
    finding.summary = format_text(
        "{}: your package index has no fitting version of one of its packages.", kBuildStops);
    finding.remedy = "Correct that line, or leave the package out if it is for another system.";
  } else if (is_between_packages) {
    finding.code = "package-conflict";
    finding.summary = format_text("{}: no versions of its packages go together.", kBuildStops);
    finding.remedy = "Change or loosen one of those pins.";
  } else {
    return std::nullopt;
  }
  return finding;
}

}  // namespace gpuready
