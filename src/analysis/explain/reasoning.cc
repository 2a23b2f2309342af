#include "analysis/explain/reasoning.h"

#include <algorithm>

#include "analysis/explain/library_failures.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/knowledge/codes.h"

namespace gpuready {
namespace {

using Strength = Signature::Strength;

constexpr std::size_t kMostQuotes = 3;
constexpr std::size_t kMostSubjects = 10;

const CodePage& page_of(const Suspect& suspect) { return *find_code(suspect.finding.code); }
bool is_error(const Suspect& suspect) { return suspect.finding.severity == Severity::Error; }

Suspect suspect_from(const Sighting& sighting) {
  const Signature& signature = *sighting.signature;
  const Row& row = signature.row;
  Suspect suspect{{.code = signature.code, .evidence = {evidence_of(sighting)}},
                  signature.strength,
                  row.list("or"),
                  sighting.last_seen};
  Finding& finding = suspect.finding;
  finding.severity = page_of(suspect).group == "harmless" ? Severity::Note
                     : row.flag("warning")                ? Severity::Warning
                                                          : Severity::Error;
  suspect.at_first_use = page_of(suspect).group == "compiler" || row.flag("at_first_use");
  const Captures& captures = sighting.captures;
  finding.summary = filled_in(row.text("summary"), captures).value_or("");
  finding.remedy = filled_in(row.text("remedy"), captures).value_or("");
  for (const std::string& subject : row.list("subjects")) {
    if (const auto filled = filled_in(subject, captures); filled && !filled->empty())
      add_once(finding.subjects, *filled);
  }
  return suspect;
}

bool is_cleared(const Suspect& suspect, const LogFacts& facts) {
  const std::string& group = page_of(suspect).group;
  const auto followed_by = [&](const char* success) {
    return facts.shows_after(success, suspect.last_seen);
  };
  if (group == "harmless" || suspect.at_first_use) return false;
  if (group == "build") return followed_by("built");
  if (group == "install" || suspect.finding.code == "python-unsupported")
    return followed_by("installed") || followed_by("gpu-listed");
  return followed_by("gpu-listed") ||
         (group == "driver" && suspect.strength != Strength::Certain && followed_by("gpu-seen"));
}

bool yields(const Suspect& suspect, const Suspect& other) {
  if (!is_error(other) || other.strength <= suspect.strength) return false;
  return suspect.strength == Strength::Symptom || page_of(suspect).group == page_of(other).group;
}

// One finding for each code, led by its strongest line.
std::vector<Suspect> merged(const std::vector<Suspect>& suspects) {
  std::vector<Suspect> kept;
  for (const Suspect& suspect : suspects) {
    Suspect* same = first_where(
        kept, [&](const Suspect& each) { return each.finding.code == suspect.finding.code; });
    if (same == nullptr) {
      kept.push_back(suspect);
      continue;
    }
    for (const std::string& subject : suspect.finding.subjects)
      add_once(same->finding.subjects, subject);
    const auto same_line = [&](const std::string& each) {
      return before(each, ":") == before(suspect.finding.evidence.front(), ":");
    };
    if (std::ranges::none_of(same->finding.evidence, same_line))
      same->finding.evidence.push_back(suspect.finding.evidence.front());
    if (same->finding.remedy.empty()) same->finding.remedy = suspect.finding.remedy;
  }
  return kept;
}

// There is no telling which shell the reader has.
std::string in_windows_words(std::string_view remedy) {
  Strings rows;
  for (std::string_view line : lines(remedy)) {
    if (consume(line, "  export ")) {
      rows.push_back(phrase("  set {}\nOr, in PowerShell:\n  $env:{} = '{}'", line,
                            before(line, "="), after(line, "=")));
    } else {
      rows.push_back(replace_all(line, "LD_LIBRARY_PATH", "PATH"));
    }
  }
  return join(rows, "\n");
}

Finding finished(Suspect suspect, const LogFacts& facts, bool on_windows) {
  const CodePage& page = page_of(suspect);
  Finding& finding = suspect.finding;
  const std::string quoted = join(finding.evidence, " ");
  const bool looks_like_linux =
      contains(quoted, ".so") || contains(quoted, " /") || contains(quoted, "/proc/");
  const bool windows =
      (facts.shows("windows") || (on_windows && !looks_like_linux)) && !facts.shows("wsl");
  if (finding.summary.empty()) finding.summary = page.meaning;
  if (finding.remedy.empty()) {
    finding.remedy = facts.shows("wsl") && !page.remedy_in_wsl.empty() ? page.remedy_in_wsl
                     : windows && !page.remedy_on_windows.empty()      ? page.remedy_on_windows
                                                                       : page.remedy;
  }
  if (windows) finding.remedy = in_windows_words(finding.remedy);
  if (windows) std::erase(suspect.alternatives, "container-without-gpu");
  if (!suspect.alternatives.empty()) {
    const std::size_t end_of_first =
        std::min(finding.summary.find(". "), finding.summary.size() - 1);
    finding.summary.insert(end_of_first + 1, " That is the likeliest cause.");
    finding.remedy += "\nIf that does not help, the log also fits:";
    for (const std::string& code : suspect.alternatives) {
      if (const CodePage* other = find_code(code)) finding.remedy += "\n- " + other->meaning;
    }
    const bool doctor_can = facts.shows(facts.framework().profile().name) || page.group == "driver";
    finding.remedy +=
        phrase("\nTo settle it, run this on that machine:\n  {}",
               doctor_can && page.group != "install" && page.group != "build" ? "gpuready doctor"
                                                                              : page.check);
  }
  finding.evidence.resize(
      std::min(finding.evidence.size(), finding.severity == Severity::Note ? 1 : kMostQuotes));
  finding.subjects.resize(std::min(finding.subjects.size(), kMostSubjects));
  return std::move(finding);
}

void conclude(const LogFacts& facts, bool something_was_cleared, Report& report) {
  const Sighting* listed = facts.latest("gpu-listed");
  const Sighting* error = facts.latest("other-error");
  const bool fails_otherwise =
      error != nullptr &&
      (listed == nullptr || error->last_seen > listed->last_seen || !something_was_cleared);
  const bool empty_later = listed != nullptr && facts.shows_after("none-listed", listed->last_seen);
  if (listed == nullptr ? facts.shows("none-listed") : empty_later) report.gpus_listed = 0;
  if (report.has_error()) {
    report.headline = "This log shows a set-up problem.";
    return;
  }
  report.certain = listed != nullptr && !fails_otherwise && !empty_later;
  if (report.certain) {
    report.headline = "This log shows that your GPU works.";
  } else if (fails_otherwise) {
    report.headline = "The error in this log is not a set-up problem that gpuready knows.";
    report.remarks.push_back("The error is at " + evidence_of(*error));
  } else {
    report.headline = report.gpus_listed == 0 ? "This log shows no GPU, but not why."
                                              : "This log does not show whether the GPU works.";
    report.remarks.emplace_back("To find out, run this in that environment:\n  gpuready doctor");
  }
  if (listed != nullptr && !empty_later)
    report.remarks.push_back("The GPU was found at " + evidence_of(*listed));
  if (something_was_cleared)
    report.remarks.emplace_back(
        "An earlier failure in the log is followed by a success, so it no longer counts.");
}

}  // namespace

Report reason_over(const Sightings& sightings, const Framework& framework, bool on_windows) {
  const LogFacts facts(sightings, framework);
  std::vector<Suspect> suspects = weigh_library_failures(facts);
  for (const Sighting& sighting : sightings) {
    if (!sighting.signature->code.empty() && facts.allow(*sighting.signature))
      suspects.push_back(suspect_from(sighting));
  }
  const bool something_was_cleared =
      std::erase_if(suspects, [&](const Suspect& each) { return is_cleared(each, facts); }) != 0;
  const std::vector<Suspect> all = suspects;
  std::erase_if(suspects, [&](const Suspect& each) {
    const auto outweighs = [&](const Suspect& other) {
      return other.finding.code != each.finding.code && yields(each, other);
    };
    return each.finding.severity != Severity::Note && std::ranges::any_of(all, outweighs);
  });
  std::ranges::stable_sort(suspects, {}, [](const Suspect& each) {
    return std::tuple(each.finding.severity, page_of(each).rank, -static_cast<int>(each.strength));
  });
  Report report;
  for (const Suspect& suspect : merged(suspects))
    report.findings.push_back(finished(suspect, facts, on_windows));
  report.findings = most_important(std::move(report.findings));
  conclude(facts, something_was_cleared, report);
  return report;
}

}  // namespace gpuready
