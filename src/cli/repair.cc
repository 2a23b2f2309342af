#include "cli/repair.h"

#include <algorithm>

#include "apply/trial.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/quoting.h"
#include "cli/commands.h"
#include "diagnose/advice.h"
#include "inquiry/assumed_gpu.h"
#include "plan/package_steps.h"

namespace gpuready {
namespace {

constexpr int kMostRounds = 10;

// Tells one step from another, so that one that did not help is not tried again.
std::string identity_of(const Step& step) {
  const auto* entry = std::get_if<EntryChange>(&step.action);
  return step.summary + (entry == nullptr ? "" : entry->after.content);
}

void select_cures_for_setup(Diagnosis& diagnosis) {
  Findings& findings = diagnosis.all_findings;
  for (Finding& finding : findings) {
    // A mere warning is no reason to change the user's packages.
    if (finding.severity != Severity::Error && finding.cure && finding.cure->downloads() &&
        !finding.code.starts_with("ptxas-") && finding.code != "libdevice-missing")
      finding.cure.reset();
  }
  if (diagnosis.tie) findings.insert(findings.begin(), {.cure = diagnosis.tie});
}

}  // namespace

Repair::Repair(const Options& options, Console& console, const Workplace& workplace,
               Journal& journal, Answer& answer, Terms terms)
    : options_(options),
      console_(console),
      workplace_(workplace),
      journal_(journal),
      answer_(answer),
      terms_(std::move(terms)) {
  if (!answer_.report) answer_.report.emplace().certain = false;
  if (!answer_.steps) answer_.steps.emplace();
}

bool Repair::changed() const { return std::ranges::any_of(answer_.steps.value(), &Step::done); }

Result<> Repair::diagnose_and_plan(const VariableChanges& variables) {
  const bool for_setup = terms_.is_part_of_setup;
  const auto here = look_at_machine(options_, variables);
  const auto assumed = AssumedGpu::over(*here, options_.target);
  if (!assumed) return failure_of(assumed);
  // setup has its own way with a machine that lacks the GPU.
  is_gpu_assumed_ = *assumed && !for_setup;
  const Machine* machine = is_gpu_assumed_ ? assumed->get() : here.get();
  const auto python = require_python(*machine, options_);
  if (!python) return failure_of(python);
  Diagnosis diagnosis = diagnose(*machine, &*python,
                                 {.with_details = options_.verbose,
                                  .with_tie = for_setup && !variables.empty(),
                                  .ignored = options_.ignored});
  if (platform::interrupted()) return step_failed("interrupted");
  report() = diagnosis.report;
  // This very run is the unfinished one.
  std::erase_if(report().findings,
                [](const Finding& each) { return each.code == "change-unfinished"; });
  if (for_setup) select_cures_for_setup(diagnosis);
  // The installers are found through the real PATH.
  plan_ = plan_repair(variables.empty() ? *machine : *workplace_.look(), *python, diagnosis,
                      options_.warnings || for_setup, workplace_.installers);
  std::erase_if(plan_.steps, [&](const Step& step) { return has(tried_, identity_of(step)); });
  return {};
}

Repair::Exit Repair::get_consent(const Steps& planned) {
  console_.print("\nPlan\n" + steps_as_text(planned, workplace_.python.shell) + "\n");
  const Console::Consent consent = console_.ask_consent();
  if (consent == Console::Consent::Given) {
    platform::catch_interrupts();
    return std::nullopt;
  }
  if (changed()) static_cast<void>(journal_.finish());
  append(steps(), planned);
  for (const std::string& note : answer_.notes) console_.say(note);
  return console_.stop(consent, answer_, exit_code_for(report(), options_));
}

Repair::Exit Repair::finish_interrupted_step() {
  if (journal_.unfinished_step() == nullptr) return std::nullopt;
  const Step step = *journal_.unfinished_step();
  if (!terms_.is_part_of_setup) {
    if (const auto planned = diagnose_and_plan({}); !planned) return fail(planned.error());
    console_.say("An earlier change was interrupted. Its last step has to be finished first.");
    if (const Exit code = get_consent({step})) return code;
  }
  steps().push_back(step);
  if (auto resumed = journal_.resume(); !resumed) return fail(resumed.error());
  steps().back().done = true;
  return std::nullopt;
}

Repair::Exit Repair::carry_out() {
  for (const std::string& note : plan_.notes) add_once(answer_.notes, note);
  const auto downloads = [](const Step& step) { return !step.argv.empty(); };
  if (!terms_.is_part_of_setup || std::ranges::any_of(plan_.steps, downloads)) {
    console_.print((steps().empty() ? printable(report().headline) : "\nThat leaves:") + "\n");
    for (const Finding& finding : report().findings) {
      const bool is_in_plan =
          options_.warnings || terms_.is_part_of_setup || finding.severity == Severity::Error;
      if (finding.cure && is_in_plan) console_.say("- " + finding.summary);
    }
    if (const Exit code = get_consent(plan_.steps)) return code;
  }
  for (const Step& step : plan_.steps) tried_.push_back(identity_of(step));
  return perform(plan_.steps);
}

Repair::Exit Repair::repair(const VariableChanges& variables) {
  tried_.clear();
  for (int round = 0; round < kMostRounds; ++round) {
    if (const auto planned = diagnose_and_plan(variables); !planned) return fail(planned.error());
    if (plan_.steps.empty()) break;
    if (const Exit code = carry_out()) return code;
  }
  return std::nullopt;
}

Repair::Exit Repair::perform(const Steps& planned) {
  for (const Step& step : planned) {
    steps().push_back(step);
    if (auto performed = perform_one(step); !performed) return fail(performed.error());
    steps().back().done = true;
  }
  return std::nullopt;
}

Strings Repair::unmet_now() const {
  const auto machine = workplace_.look();
  const auto python = require_python(*machine, options_);
  return python ? unmet_requirements(*machine, *python) : Strings();
}

Result<> Repair::perform_one(const Step& step) {
  console_.announce(step);
  const auto* packages = std::get_if<PackageChange>(&step.action);
  if (packages == nullptr || packages->by_conda || !packages->with_dependencies)
    return journal_.perform(terms_.command, step);
  // An installer may move a dependency on which some other package relies.
  const Strings unmet_before = unmet_now();
  if (auto performed = journal_.perform(terms_.command, step); !performed) return performed;
  const Strings unmet_after = unmet_now();
  const std::string* broken =
      first_where(unmet_after, [&](const std::string& each) { return !has(unmet_before, each); });
  if (broken == nullptr) return {};
  if (auto undone = journal_.undo_last_step(answer_.notes); !undone) return undone;
  return step_failed(
      phrase("that install broke another package ({}), so it was taken back", *broken),
      "Give TensorFlow an environment of its own:\n" + new_environment_command());
}

int Repair::fail(Error error) {
  static_cast<void>(journal_.finish());
  const std::string state = changed() || journal_.has_unfinished_run()
                                ? ways_on(terms_.retry, own_command(workplace_.python, "undo"))
                                : "Nothing was changed.";
  error.hint += (error.hint.empty() ? "" : "\n") + state;
  return console_.fail(error, answer_);
}

void Repair::try_for_real() {
  // With the import broken or the driver hanging, there is nothing to learn from a trial.
  if (!report().gpus_listed || is_gpu_assumed_) return;
  console_.say("Checking with TensorFlow itself, which takes a few seconds ...");
  const Result<Strings> listed = list_gpus_for_real(workplace_.python);
  if (listed)
    console_.say(phrase("TensorFlow lists {}{}{}", counted(listed->size(), "GPU"),
                        listed->empty() ? "." : ": ", join(*listed, ", ")));
  report().gpus_listed = listed ? std::optional(static_cast<int>(listed->size())) : std::nullopt;
  if (report().has_error() || (listed && !listed->empty())) return;
  report().headline = terms_.is_part_of_setup
                          ? "Everything is installed, but TensorFlow does not use your GPU."
                          : "The repair was made, but TensorFlow still does not use your GPU.";
  report().remarks.clear();
  report().findings.insert(
      report().findings.begin(),
      {.code = "trial-failed",
       .summary = listed ? "TensorFlow lists no GPU, for a reason that gpuready cannot see."
                         : "TensorFlow did not get as far as listing GPUs.",
       .evidence = {listed ? "Its own log may say why." : listed.error().message},
       .remedy = phrase("Read its log:\n  {}\n  python -c \"import tensorflow as tf; "
                        "tf.config.list_physical_devices()\"",
                        assignment(*workplace_.look(), "TF_CPP_MAX_VLOG_LEVEL", "1"))});
}

void Repair::explain_what_is_left() {
  for (Finding& finding : report().findings) {
    const bool offers_fix = finding.cure && finding.remedy.starts_with("gpuready fix");
    if (!offers_fix || (finding.severity != Severity::Error && !options_.warnings)) continue;
    const Error* refusal = plan_.refusals.empty() ? nullptr : &plan_.refusals.front();
    finding.remedy = refusal != nullptr
                         ? refusal->message + "\n" + refusal->hint
                         : "gpuready's repair did not cure this. A new environment will:\n" +
                               new_environment_command();
    finding.cure.reset();
  }
}

}  // namespace gpuready
