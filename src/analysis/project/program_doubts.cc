#include "analysis/project/program_doubts.h"

#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

bool is_about_choice_of_gpu(const Finding& finding) {
  return finding.code == "gpu-hidden" || finding.code == "device-missing";
}

// The errors for which `is_open` holds become warnings. `unless` is a sentence.
void soften(Report& report, const std::string& unless,
            const std::function<bool(const Finding&)>& is_open) {
  bool has_changed = false;
  for (Finding& each : report.findings) {
    if (each.severity != Severity::Error || !is_open(each)) continue;
    each.severity = Severity::Warning;
    each.fix.reset();
    if (is_about_choice_of_gpu(each)) each.remedy = "Make sure that the training gets a GPU.";
    has_changed = true;
  }
  if (!has_changed) return;
  std::ranges::stable_sort(report.findings, {}, &Finding::severity);
  make_unknown(report);
  if (!report.has_error()) add_once(report.remarks, unless);
}

void weigh_unknown_value(const Catalog& catalog, const PossibleSetting& setting, Report& report) {
  const std::string sentence = format_text("{} sets {} to a value that is known only at run time.",
                                           setting.place, setting.name);
  const CatalogRow* row = variable_row(catalog, setting.name);
  const bool may_hide = row != nullptr && !row->text("for_cpu").empty();
  if (!setting.is_of_side_program) {
    soften(report, sentence, [&](const Finding& each) {
      if (each.code == "setting-invalid") return has(each.subjects, setting.name);
      return may_hide
                 ? is_about_choice_of_gpu(each)
                 : row == nullptr && each.code != "no-nvidia-gpu" && !is_about_choice_of_gpu(each);
    });
  }
  if (report.has_error()) return;
  if (row == nullptr || may_hide || row->flag("chooses_packages")) make_unknown(report);
  if (setting.name != kVisible) return add_once(report.remarks, sentence);
  if (has(report.findings, "gpu-hidden", &Finding::code)) return;
  report.findings.push_back(
      {.code = "gpu-hidden",
       .severity = Severity::Warning,
       .summary = sentence,
       .subjects = {setting.name},
       .evidence = {"A number that no GPU here has would hide them all."},
       .remedy = "Make sure that it is the number of one of your GPUs. The first is 0.",
       .framework = report.framework});
}

void weigh_other_outcome(const PossibleSetting& setting, const Report& other, bool is_alone,
                         Report& report) {
  if (!setting.is_of_side_program) {
    soften(report,
           format_text("That depends on whether {} runs, which is known only at run time.",
                       setting.place),
           [&](const Finding& each) {
             const bool stays = std::ranges::any_of(other.findings, [&](const Finding& one) {
               return one.severity == Severity::Error && one.code == each.code;
             });
             // Two lines together may cure what neither does alone.
             return !stays || (!is_alone && each.code == "gpu-hidden");
           });
  }
  if (report.has_error() || !other.has_error()) return;
  make_unknown(report);
  Finding finding = other.findings.front();
  if (has(report.findings, finding.code, &Finding::code)) return;
  finding.severity = Severity::Warning;
  finding.summary = format_text("If {} runs: {}", setting.place, finding.summary);
  finding.fix.reset();
  if (is_about_choice_of_gpu(finding))
    finding.remedy = "If you want the GPU, make sure that this line does not run.";
  report.findings.push_back(std::move(finding));
}

}  // namespace

void make_unknown(Report& report) {
  if (report.has_error() || report.headline.kind == Headline::Kind::CpuOnly) return;
  report.certain = false;
  report.gpus_listed.reset();
  if (report.headline.kind != Headline::Kind::NoFramework)
    report.headline.kind = Headline::Kind::Unknown;
}

void weigh_doubts(const Catalog& catalog, const UserScriptAnalysis& program,
                  const RerunDoctorCallback& again, std::vector<Report>& parts) {
  constexpr std::size_t kMostReruns = 16;
  const auto& settings = program.possible_settings;
  const bool is_alone = std::ranges::all_of(
      settings, [&](const PossibleSetting& each) { return each.name == settings[0].name; });
  std::size_t reruns = 0;
  for (const PossibleSetting& setting : settings) {
    const bool is_known = (setting.value || setting.unsets) && ++reruns <= kMostReruns;
    const auto other = is_known ? again(setting) : bad_input("");
    for (std::size_t index = 0; index < parts.size(); ++index) {
      if (other) {
        weigh_other_outcome(setting,
                            other->parts.size() == parts.size() ? other->parts[index] : *other,
                            is_alone, parts[index]);
      } else {
        weigh_unknown_value(catalog, setting, parts[index]);
      }
    }
  }
  if (program.unread.empty()) return;
  const std::string sentence =
      "gpuready does not follow all that may matter: " + join(program.unread, " ");
  for (Report& part : parts) {
    soften(part, sentence, [&](const Finding& each) {
      return is_about_choice_of_gpu(each) ||
             (program.may_change_environment && each.code != "no-nvidia-gpu");
    });
    make_unknown(part);
    if (!part.has_error()) add_once(part.remarks, sentence);
  }
}

}  // namespace gpuready
