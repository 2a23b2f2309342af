#pragma once

#include "apply/journal.h"
#include "cli/console.h"
#include "plan/repair_plan.h"

namespace gpuready {

// Diagnoses, asks and repairs, round after round. Both `fix` and `setup` are built on it. A method
// that gives an exit code has ended the command.
class Repair {
 public:
  using Exit = std::optional<int>;

  struct Terms {
    std::string command = "fix";  // for the journal
    std::string retry;            // the command line that goes on after a failure
    // setup's plan announced the repair, so only a download is asked about. It also makes XLA's
    // compiler ready, and ties the framework to the libraries that it installed.
    bool is_part_of_setup = false;
  };

  // The report, the steps and the notes go into `answer`.
  Repair(const Options& options, Console& console, const Workplace& workplace, Journal& journal,
         Answer& answer, Terms terms);

  Exit finish_interrupted_step();
  // For steps that the user has agreed to.
  Exit perform(const Steps& planned);
  // Judges the environment with `variables` laid over the real ones.
  Exit repair(const VariableChanges& variables = {});
  // Real TensorFlow has the last word.
  void try_for_real();
  // Withdraws the offer of a repair from each finding that is still there.
  void explain_what_is_left();

  int fail(Error error);
  bool changed() const;

 private:
  Result<> diagnose_and_plan(const VariableChanges& variables);
  Exit get_consent(const Steps& planned);
  Exit carry_out();
  Result<> perform_one(const Step& step);
  Strings unmet_now() const;
  Report& report() { return answer_.report.value(); }
  Steps& steps() { return answer_.steps.value(); }

  const Options& options_;
  Console& console_;
  const Workplace& workplace_;
  Journal& journal_;
  Answer& answer_;
  Terms terms_;
  RepairPlan plan_;
  Strings tried_;
  bool is_gpu_assumed_ = false;
};

}  // namespace gpuready
