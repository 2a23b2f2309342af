#include "analysis/verify/verify.h"

#include "analysis/diagnose/remedies/advice.h"
#include "analysis/verify/causes.h"
#include "analysis/verify/native_checks.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/catalog/cuda.h"
#include "system/platform/process.h"

namespace gpuready {
namespace {

using namespace std::chrono_literals;
using Status = VerifyCheckResult::Status;

struct VerifyCheckDefinition {
  Strings depends_on;
  std::chrono::milliseconds limit;  // for each GPU
  bool is_in_python = false;
};

VerifyCheckDefinition layer_of(const std::string& name) {
  if (name == "driver") return {{}, 1min};
  if (name == "bandwidth") return {{"driver"}, 1min};
  // The remaining checks copy their results back from the GPU.
  if (name == "kernel") return {{"driver", "bandwidth"}, 1min};
  if (name == "cublas" || name == "cudnn") return {{"driver", "bandwidth"}, 5min};
  if (name == "framework-cpu") return {{}, 5min, true};
  VerifyCheckDefinition layer{{"driver", "bandwidth", "framework-cpu"}, 10min, true};
  if (name != "framework-gpu") layer.depends_on.emplace_back("framework-gpu");
  return layer;
}

// Nullopt for a check that passed.
std::optional<std::string> how_it_failed(const ProcessOutcome& outcome,
                                         const VerifyChildReply& reply,
                                         std::chrono::milliseconds limit) {
  const std::string place = (reply.doing.empty() ? "" : " in " + reply.doing);
  const std::string gpu = reply.gpu.empty() ? "" : format_text("on GPU {}, ", reply.gpu);
  if (!reply.failed.empty()) return gpu + reply.failed;
  if (outcome.end == ProcessOutcome::TerminationKind::TimedOut) {
    return format_text("{}it gave no answer for {:g} s{}", gpu,
                       std::chrono::duration<double>(limit).count(), place);
  }
  if (outcome.end == ProcessOutcome::TerminationKind::Crashed)
    return format_text("{}it crashed with {}{}", gpu, outcome.crash(), place);
  if (reply.passed && outcome.succeeded()) return std::nullopt;
  return format_text("{}it ended with status {}{}", gpu, outcome.status, place);
}

class VerifyCheckRunner {
 public:
  VerifyCheckRunner(const Machine& machine, const Framework& framework, const Python* python,
                    const VerifySettings& options)
      : machine_(machine),
        framework_(framework),
        python_(python),
        options_(options),
        diagnosis_(diagnose(
            machine, framework, python,
            {.with_load_orders = true, .installed_frameworks = options.installed_frameworks})) {}

  Result<VerifyResults> run() {
    if (auto chosen = choose_gpus(); !chosen) return failure_of(chosen);
    for (const std::string& name : verify_check_names(framework_)) {
      VerifyCheckResult check{.name = name, .framework = framework_.info().name};
      if (const auto needless = reason_not_to_apply(name)) {
        check.detail = *needless;
        check.applies = false;
      } else if (const auto reason = reason_to_skip(name)) {
        check.detail = *reason;
      } else {
        options_.on_start(name);
        if (auto ran = run_check(check); !ran) return failure_of(ran);
      }
      if (is_wanted(name)) options_.on_end(check);
      checks_.push_back(std::move(check));
    }
    return VerifyResults{conclude(), checks_};
  }

 private:
  bool is_wanted(const std::string& name) const {
    return (options_.only.empty() || has(options_.only, name)) &&
           (options_.checks_lower_layers || name == "package");
  }

  // A GPU that the framework leaves out, such as an old one for the screen, is not checked.
  Result<> choose_gpus() {
    const std::size_t count = diagnosis_.driver.gpus.size();
    std::vector<std::size_t> chosen = diagnosis_.gpus_used;
    // With every GPU busy there is nothing better to try.
    if (!options_.gpu && diagnosis_.busy_gpus.size() < chosen.size()) {
      for (const auto& [index, reason] : diagnosis_.busy_gpus) {
        std::erase(chosen, index);
        remarks_.push_back(format_text("GPU {} was skipped. {}", index, reason));
      }
    }
    if (options_.gpu) chosen.assign(1, static_cast<std::size_t>(*options_.gpu));
    if (options_.gpu && count != 0 && chosen[0] >= count) {
      return bad_input(format_text("there is no GPU {}", *options_.gpu),
                       format_text("The driver shows {}, numbered from 0.", counted(count, "GPU")));
    }
    if (count == 0 || chosen.empty() || chosen.size() == count) return {};
    const Strings visible = words(machine_.value_of("CUDA_VISIBLE_DEVICES"), ",");
    Strings entries;
    for (const std::size_t index : chosen) {
      labels_.push_back(std::to_string(index));
      entries.push_back(index < visible.size() ? visible[index] : labels_.back());
    }
    variables_["CUDA_VISIBLE_DEVICES"] = join(entries, ",");
    if (!remarks_.empty())
      remarks_.push_back("To keep a program to the GPUs that were checked:\n  " +
                         assignment(machine_, "CUDA_VISIBLE_DEVICES", join(entries, ",")));
    return {};
  }

  std::size_t gpu_count() const {
    return labels_.empty() ? diagnosis_.driver.gpus.size() : labels_.size();
  }

  std::optional<std::string> reason_not_to_apply(const std::string& name) const {
    for (const FrameworkSpecificVerifyCheck& own_check : framework_.info().own_verify_checks) {
      if (own_check.name == name && own_check.fewest_gpus > std::max<std::size_t>(gpu_count(), 1))
        return format_text("it needs {}", counted(own_check.fewest_gpus, "GPU"));
    }
    const auto is_it = [&](const LibraryRequiredByFramework& each) {
      return stem_of(each.soname) == name;
    };
    const std::optional<FrameworkInstallation>& installation = diagnosis_.installation;
    if ((name == "cublas" || name == "cudnn") && installation &&
        installation->lists_through_runtime && std::ranges::none_of(installation->libraries, is_it))
      return "this build does not load it as a separate library";
    return std::nullopt;
  }

  std::optional<std::string> reason_to_skip(const std::string& name) const {
    if (!is_wanted(name)) return "not asked for";
    for (const VerifyCheckResult& earlier : checks_) {
      if (earlier.status == Status::Fail && has(layer_of(name).depends_on, earlier.name))
        return format_text("it needs {}, which failed", earlier.name);
    }
    if ((name == "cublas" || name == "cudnn") &&
        (!diagnosis_.installation || diagnosis_.installation->libraries.empty()))
      return format_text(
          "there is no {} with GPU support, whose library it would try",
          options_.installed_frameworks->absent.empty() ? framework_.title() : "framework");
    return std::nullopt;
  }

  // A failure that is certain, or that running would only hide.
  std::optional<std::string> known_failure(const std::string& name) const {
    const NvidiaLibraryLoadOrders& orders = diagnosis_.load_orders;
    if (layer_of(name).is_in_python) {
      if (python_ == nullptr) return "no Python was found";
      if (!options_.installed_frameworks->absent.empty()) return "no framework is installed";
      const Report& report = diagnosis_.report;
      if (report.has_error() && report.findings[0].code == "framework-shadowed")
        return format_text("`import {}` finds something else first, which was not run",
                           framework_.module());
      return std::nullopt;
    }
    if (orders.driver.empty()) return "the driver's library cannot be loaded";
    if ((name == "cublas" && orders.cublas.empty()) || (name == "cudnn" && orders.cudnn.empty()))
      return format_text("{} cannot load this library", framework_.title());
    return std::nullopt;
  }

  // NVIDIA's DLLs open others by name.
  std::string path_with_hook() const {
    Strings entries;
    for (const Path& library : diagnosis_.hook.effect().preloads)
      add_once(entries, library.parent().text());
    entries.push_back(machine_.value_of("PATH"));
    return join(entries, ";");
  }

  ProcessCommand command_for(const std::string& name) const {
    const VerifyCheckDefinition layer = layer_of(name);

    ProcessCommand command{
        .variables = variables_,
        .limit = options_.limit.value_or(layer.limit * std::max<std::size_t>(gpu_count(), 1))};
    if (!layer.is_in_python) {
      command.argv = native_check_argv(name, labels_, diagnosis_.load_orders);
      if (machine_.is_windows()) command.variables["PATH"] = path_with_hook();
      return command;
    }
    const bool on_cpu = name == "framework-cpu";
    command.argv = {python_->executable.text(),
                    "-B",
                    "-c",
                    std::string(framework_.info().verify_script),
                    name,
                    on_cpu ? "CPU" : "GPU",
                    join(labels_, ",")};
    append(command.argv, framework_.info().script_arguments);
    if (on_cpu) command.variables["CUDA_VISIBLE_DEVICES"] = "-1";
    // Without these, the framework hides the log lines that explain a failure.
    for (const auto& [variable, value] : framework_.info().verbose_variables)
      command.variables[variable] = value;
    return command;
  }

  Result<> run_check(VerifyCheckResult& check) {
    VerifyChildReply reply;
    auto how = known_failure(check.name);
    if (!how) {
      const ProcessCommand command = command_for(check.name);
      const auto outcome = platform::run(command);
      if (!outcome) return failure_of(outcome);
      if (outcome->end == ProcessOutcome::TerminationKind::Interrupted)
        return step_failed("interrupted");
      reply = parse_reply(outcome->output);
      reply.timed_out =
          reply.failed.empty() && outcome->end == ProcessOutcome::TerminationKind::TimedOut;
      how = how_it_failed(*outcome, reply, command.limit.value());
    }
    if (!how && !reply.skipped.empty()) {
      check.detail = reply.skipped;
      check.applies = false;
      return {};
    }
    check.status = how ? Status::Fail : Status::Pass;
    if (how) reply.details.push_back(*how);
    check.detail = join(reply.details, "\n");
    for (const std::string& line : reply.properties) add_once(check.properties, line);
    if (!reply.slow.empty()) add_finding(slow_link(reply.slow));
    if (!how) return {};
    add_finding(cause_of_failure(machine_, check.name, *how, reply, diagnosis_));
    if (options_.with_details && !reply.log.empty())
      logs_.push_back({"What " + check.name + " printed", words(reply.log, "\n")});
    return {};
  }

  void add_finding(const Finding& finding) {
    const auto same = [&](const Finding& each) {
      return each.code == finding.code && each.summary == finding.summary;
    };
    if (first_where(findings_, same) == nullptr) findings_.push_back(finding);
  }

  Report conclude() {
    const auto first_with = [&](Status status) {
      return first_where(checks_, [&](const VerifyCheckResult& each) {
        return each.status == status && is_wanted(each.name) &&
               (each.applies || !options_.only.empty());
      });
    };
    const VerifyCheckResult* failed = first_with(Status::Fail);
    const VerifyCheckResult* skipped = first_with(Status::Skipped);
    // A check was skipped, so give doctor's finding about the framework as the reason.
    if (failed == nullptr && skipped != nullptr)
      add_finding(cause_of_failure(machine_, "framework-gpu", skipped->detail, {}, diagnosis_));
    Report report{.gpus_listed = diagnosis_.report.gpus_listed,
                  .findings = most_important(findings_),
                  .facts = diagnosis_.report.facts};
    report.remarks = remarks_;
    const auto is_unproved = [&](const VerifyCheckResult& each) {
      const bool is_of_package = each.name == "package";
      const bool counts = each.applies && (options_.checks_lower_layers || is_of_package);
      return (counts || is_of_package) && each.status != Status::Pass;
    };
    report.certain = first_where(checks_, is_unproved) == nullptr;
    const std::string subject = diagnosis_.installation
                                    ? format_text("{} in {}", diagnosis_.installation->name(),
                                                  machine_.show(python_->place()))
                                    : framework_.title();
    report.headline =
        failed != nullptr    ? format_text("The lowest layer that breaks is {}.", failed->name)
        : skipped != nullptr ? format_text("The {} check could not be run.", skipped->name)
        : report.certain     ? format_text("{} computes correctly on your GPU.", subject)
        : !framework_.info().trains && options_.only.empty()
            ? format_text("{} imports. verify knows no computation to try with it.", subject)
            : format_text("What you asked for passed with {}. The other checks were not run.",
                          subject);
    for (const VerifyCheckResult& check : options_.with_details ? checks_ : VerifyCheckResults()) {
      if (!check.properties.empty()) report.details.push_back({check.name, check.properties});
    }
    append(report.details, logs_);
    if (options_.installed_frameworks->absent.empty()) report.attribute_to(framework_.info().name);
    return report;
  }

  const Machine& machine_;
  const Framework& framework_;
  const Python* python_;
  const VerifySettings& options_;
  Diagnosis diagnosis_;
  Strings labels_;  // of the chosen GPUs; empty for all
  Strings remarks_;
  VariableChanges variables_;
  VerifyCheckResults checks_;
  Findings findings_;
  std::vector<VerboseOutputSection> logs_;
};

}  // namespace

Strings verify_check_names(const Framework& framework) {
  Strings names = {"driver", "bandwidth", "kernel", "cublas", "cudnn"};
  if (framework.info().trains) append(names, {"framework-cpu", "framework-gpu"});
  for (const FrameworkSpecificVerifyCheck& own_check : framework.info().own_verify_checks)
    names.push_back(own_check.name);
  return names;
}

Result<VerifyResults> verify(const Machine& machine, const Framework& framework,
                             const Python* python, const VerifySettings& options) {
  return VerifyCheckRunner(machine, framework, python, options).run();
}

}  // namespace gpuready
