#include "analysis/explain/library_failures.h"

#include <algorithm>

#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/framework/framework.h"
#include "model/knowledge/codes.h"
#include "model/knowledge/cuda.h"

namespace gpuready {
namespace {

std::string file_name(const Sighting& sighting, const char* capture) {
  const auto found = sighting.captures.find(capture);
  return found == sighting.captures.end() ? "" : Path(found->second, PathFlavour::Windows).name();
}

// "cudart64_110.dll" is "libcudart.so.11.0" by another name.
std::string as_soname(const std::string& name) {
  if (!is_dll(name) || !contains(name, "64_")) return name;
  std::string suffix(before(suffix_of(name), "_"));
  const bool has_minor = suffix.size() == 3 || (suffix.size() == 2 && suffix[0] >= '7');
  if (has_minor) suffix.insert(suffix.size() - 1, ".");
  return soname_of(stem_of(name), suffix);
}

bool fits(const Release& release, const std::string& soname) {
  const CudaLibrary* library = cuda_library(soname);
  const std::string expected = library->stem == "cudnn"
                                   ? release.cudnn.first(1).text()
                                   : suffix_in_toolkit(library->stem, release.cuda);
  return expected.empty() || suffix_of(soname).empty() || expected == suffix_of(soname);
}

// The releases that ask for all the libraries that the log names, loaded or not.
std::vector<Release> releases_that_fit(const LogFacts& facts, Strings names) {
  const bool windows = is_dll(names.front());
  const Framework& framework = facts.framework();
  std::vector<Release> releases = framework.releases();
  std::erase_if(releases, [&](const Release& each) {
    return windows && !framework.serves_windows(each.version);
  });
  for (const Sighting& sighting : facts.all()) add_once(names, file_name(sighting, "library"));
  for (const std::string& name : names) {
    const std::string soname = as_soname(name);
    if (cuda_library(soname) == nullptr) continue;
    std::erase_if(releases, [&](const Release& each) { return !fits(each, soname); });
  }
  if (const Sighting* stated = facts.latest(framework.profile().name + "-version")) {
    const Version version =
        Version::parse(stated->captures.at("version")).value_or(Version()).first(2);
    const auto* exact =
        first_where(releases, [&](const Release& each) { return each.version == version; });
    if (exact != nullptr) return {*exact};
  }
  return releases;
}

std::string span(const Version& first, const Version& last) {
  return first == last ? first.text() : phrase("{} to {}", first.text(), last.text());
}

std::string remedy_for(const LogFacts& facts, const Strings& names) {
  const bool windows = is_dll(names.front());
  if (!facts.shows(facts.framework().profile().name) &&
      (facts.shows("pytorch") || facts.shows("jax"))) {
    return "Reinstall the framework's CUDA build, which brings these libraries, in a new "
           "environment.";
  }
  const std::vector<Release> releases = releases_that_fit(facts, names);
  std::string remedy;
  if (!releases.empty()) {
    const Release& oldest = releases.front();
    const Release& newest = releases.back();
    remedy = phrase(
        "It asks for CUDA {} with cuDNN {}, as {} {} does. Another major version will not "
        "do, nor will renaming files.\n",
        span(oldest.cuda, newest.cuda), span(oldest.cudnn, newest.cudnn), facts.framework().title(),
        span(oldest.version, newest.version));
    // CUDA 11.2 to 12 give cuSOLVER one name, and only CUDA 12's needs nvJitLink.
    const auto is_jit_link = [](const std::string& name) { return contains(name, "nvJitLink"); };
    if (newest.cuda < Version{12} && std::ranges::any_of(names, is_jit_link))
      remedy += "The library that it found needs nvJitLink, so that one is from a newer CUDA.\n";
    if (windows) {
      return remedy + phrase(
                          "In that environment, this finds or installs them:\n  gpuready fix\nOr, "
                          "with conda:\n  conda install -c conda-forge cudatoolkit={} cudnn={}",
                          newest.cuda.text(), newest.cudnn.text());
    }
  }
  return remedy + (windows ? "Install the toolkit that they belong to, put its bin folder on PATH, "
                             "and open a new terminal."
                           : "In that environment, this finds or installs them:\n  gpuready fix");
}

Suspect cuda_libraries_missing(const LogFacts& facts, const Strings& names) {
  Strings titles;
  for (const std::string& name : names) add_once(titles, title_of(as_soname(name)));
  std::string summary = phrase("{} did not load: {} not installed, or not where the program looks.",
                               in_words(titles), titles.size() == 1 ? "it is" : "they are");
  if (summary.starts_with("the")) summary[0] = 'T';
  Suspect suspect{
      {.code = "library-missing", .summary = summary, .remedy = remedy_for(facts, names)}};
  suspect.at_first_use =
      std::ranges::any_of(names, [](const std::string& name) { return contains(name, "cudnn_"); });
  if (has(names, "cudnn_cnn_infer64_8.dll")) {
    suspect.finding.summary =
        "A part of cuDNN did not load. Most often it is there, but lacks zlibwapi.dll.";
    suspect.finding.remedy = find_code("zlib-missing")->remedy_on_windows;
  }
  return suspect;
}

Suspect suspect_for(const std::string& kind, const LogFacts& facts, const Strings& names) {
  if (kind == "cuda") return cuda_libraries_missing(facts, names);
  if (kind == "zlib") return {{.code = "zlib-missing"}, Signature::Strength::Certain, {}, 0, true};
  if (kind == "tensorrt") return {{.code = "noise-tensorrt", .severity = Severity::Note}};
  if (kind == "framework") {
    return {
        {.code = "library-missing",
         .summary = phrase("A package was built for another {}, or {}'s own files are "
                           "incomplete.",
                           facts.framework().title(), facts.framework().title()),
         .remedy = phrase("Reinstall {}, and the add-on that fails, in versions that go together.",
                          facts.framework().title())}};
  }
  if (kind == "unversioned") {
    return {{.code = "library-missing",
             .summary =
                 "The driver was sought as libcuda.so, a name that the loader does not know here.",
             .remedy = "In that environment, run:\n  gpuready fix"},
            Signature::Strength::Likely,
            {},
            0,
            true};
  }
  if (facts.shows("container"))
    return {{.code = "container-without-gpu"},
            Signature::Strength::Likely,
            {"driver-missing", "no-nvidia-gpu"}};
  return {{.code = "driver-missing"},
          Signature::Strength::Certain,
          {"no-nvidia-gpu", "container-without-gpu"}};
}

}  // namespace

std::string kind_of_library(const std::string& name, const Framework& framework) {
  const std::string lowered = lower(name);
  if (lowered == "libcuda.so.1" || lowered == "nvcuda.dll" || lowered.starts_with("libnvidia-"))
    return "driver";
  if (lowered == "libcuda.so") return "unversioned";
  if (lowered.starts_with("libz.so") || lowered == "zlibwapi.dll") return "zlib";
  if (contains(lowered, "nvinfer")) return "tensorrt";
  if (lowered.starts_with("lib" + framework.module())) return "framework";
  const std::string soname = as_soname(name);
  return (cuda_library(soname) != nullptr || soname.starts_with("libcu")) &&
                 !contains(lowered, "cupti") && !lowered.starts_with("libcurl") &&
                 !lowered.starts_with("libcups")
             ? "cuda"
             : "";
}

std::vector<Suspect> weigh_library_failures(const LogFacts& facts) {
  const bool is_whole = facts.shows("library-failed");
  const char* fact = is_whole ? "library-failed" : "library-failure-quoted";
  const char* capture = is_whole ? "library" : "quoted";
  std::map<std::string, std::vector<const Sighting*>> by_kind;
  for (const Sighting& failure : facts.all()) {
    if (failure.signature->fact != fact) continue;
    const std::string name = file_name(failure, capture);
    // A framework may try a second name, and a log may hold a second run.
    const auto loads_later = [&](const Sighting& each) {
      return each.signature->fact == "library-loaded" && each.last_seen > failure.last_seen &&
             file_name(each, "library") == name;
    };
    const std::string kind = kind_of_library(name, facts.framework());
    if (!kind.empty() && std::ranges::none_of(facts.all(), loads_later))
      by_kind[kind].push_back(&failure);
  }
  std::vector<Suspect> suspects;
  for (const auto& [kind, failures] : by_kind) {
    Strings names;
    for (const Sighting* failure : failures) add_once(names, file_name(*failure, capture));
    Suspect& suspect = suspects.emplace_back(suspect_for(kind, facts, names));
    suspect.finding.subjects = names;
    std::uint64_t quoted_line = 0;
    for (const Sighting* failure : failures) {
      if (failure->line != quoted_line) suspect.finding.evidence.push_back(evidence_of(*failure));
      quoted_line = failure->line;
      suspect.last_seen = std::max(suspect.last_seen, failure->last_seen);
    }
  }
  return suspects;
}

}  // namespace gpuready
