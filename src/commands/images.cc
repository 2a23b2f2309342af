#include "commands/images.h"

#include "analysis/image/check_host.h"
#include "analysis/image/container_files.h"
#include "analysis/targets/root.h"
#include "change/solve/git_fetcher.h"
#include "change/solve/uv_solver.h"
#include "commands/install_spec.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "model/python/installed.h"

namespace gpuready {
namespace {

// An image is always Linux, whatever the host is.
Result<TargetMachine> target_for(const DoctorCommandOptions& options, const CommandIo& session) {
  if (options.target)
    return parse_target(session.catalog(), *options.target, TargetOs::Linux,
                        session.look()->host().is_arm());
  const auto machine = session.look(kEveryGpu);
  TargetMachine target =
      target_of(*machine, diagnose(*machine, session.framework(), nullptr).driver);
  if (target.os == TargetOs::Windows) target.os = TargetOs::Wsl2;
  return target;
}

// uv asks the user's own index. It builds nothing, so no package's code is run.
Result<ImageSolver> solver_for_images(const Machine& machine) {
  const auto uv = find_tool(machine, "uv");
  const auto pythons = installed_pythons(machine);
  if (!uv || pythons.empty())
    return bad_input("--online needs uv and a Python",
                     format_text("To install uv:\n  {}", how_to_get_uv(machine)));
  InstallerAndSourcePreferences sources{"uv"};
  sources.project.is_only_read = true;
  auto opened =
      UvSolver::open(machine, *uv, pythons.front().executable, platform_of(machine), sources);
  if (!opened) return failure_of(opened);
  return [solver =
              std::shared_ptr<UvSolver>(std::move(*opened))](const ImageSolverQuestion& question) {
    // uv knows glibc 2.17, 2.28, and 2.31 to 2.40. An image has a late patch of its Python.
    const int glibc = question.is_lenient      ? 40
                      : question.glibc.known() ? std::min(question.glibc.minor_number(), 40)
                                               : 35;
    Strings options = {"--python-platform",
                       format_text("x86_64-manylinux_2_{}", glibc < 28 ? 17 : glibc)};
    if (question.is_lenient)
      append(options, {"--prerelease", "allow", "--exclude-newer", "2999-01-01"});
    return solver->solve({.requirements = question.requirements,
                          .constraints = question.constraints,
                          .overrides = question.overrides,
                          .left_out = question.left_out,
                          .preferred = question.installed,
                          .options = options},
                         {3, question.python.minor_number(), 30});
  };
}

}  // namespace

Result<Report> check_root(const DoctorCommandOptions& options, const CommandIo& session) {
  const auto machine = session.look();
  if (machine->is_windows()) return bad_input("--root is for Linux", "Run gpuready inside WSL.");
  const Path root = machine->typed_path(options.root.value());
  if (options.root->empty() || !machine->is_folder(root))
    return bad_input(format_text("there is no folder called {}", *options.root));
  const auto target = target_for(options, session);
  if (!target) return failure_of(target);
  if (as_option(*target).empty()) {
    return bad_input("this machine shows no GPU to check the root against",
                     "Name one, as in: --target gpu=A100,driver=550.54");
  }
  return run_doctor_in_root(
      *machine, machine->followed(root),
      options.env_file ? std::optional(machine->typed_path(*options.env_file)) : std::nullopt,
      session.frameworks(),
      {.python = options.python,
       .target = options.target.value_or(as_option(*target)),
       .ignored = options.ignored,
       .with_details = options.verbose,
       .framework = options.framework,
       .target_is_this_machine = !options.target});
}

bool names_container_files(const DoctorCommandOptions& options, const Machine& machine) {
  return std::ranges::any_of(options.files, [&](const std::string& each) {
    return is_container_file(machine.path(each)) && !machine.is_folder(machine.typed_path(each));
  });
}

Result<Report> check_container_files(const DoctorCommandOptions& options,
                                     const CommandIo& session) {
  if (options.python || !options.framework.empty())
    return bad_input("the file says which Python and framework its image has",
                     "Leave out --python and --framework.");
  const auto machine = session.look();
  const auto target = target_for(options, session);
  if (!target) return failure_of(target);
  ContainerFileCheckOptions query{
      .target = *target,
      .ignored = options.ignored,
      .gpu_is_default = !options.target && nvidia_is_default_runtime(*machine)};
  if (options.online) {
    auto solver = solver_for_images(*machine);
    if (!solver) return failure_of(solver);
    query.solver = std::move(*solver);
    auto repositories = git_fetcher(*machine);
    if (!repositories) return failure_of(repositories);
    query.repositories = std::move(*repositories);
  }
  if (target->is_arm)
    query.build_arguments = {{"TARGETARCH", "arm64"}, {"TARGETPLATFORM", "linux/arm64"}};
  for (const std::string& each : options.build_arguments) {
    if (!contains(each, "="))
      return bad_input(format_text("--build-arg {} is not NAME=VALUE", each));
    query.build_arguments[std::string(before(each, "="))] = after(each, "=");
  }
  std::vector<Report> reports;
  for (const std::string& name : options.files) {
    const Path file = machine->typed_path(name).normal();
    if (!is_container_file(file))
      return bad_input(
          format_text("{} is not a Dockerfile, Compose file or devcontainer.json", name),
          "Name a script or project by itself.");
    auto report = check_container_file(*machine, file, session.frameworks(), query);
    if (!report) return report;
    reports.push_back(std::move(*report));
  }
  Strings& remarks = reports.back().remarks;
  if (as_option(*target).empty())
    remarks.emplace_back(
        "No GPU or driver was taken into account. To name them: --target gpu=A100,driver=550.54");
  if (!reports.back().certain)
    remarks.emplace_back("To check the built image: gpuready doctor --root DIR");
  add_container_host(options, *machine, true, reports.back());
  return combined(std::move(reports));
}

void add_container_host(const DoctorCommandOptions& options, const Machine& machine, bool is_wanted,
                        Report& report) {
  if (options.target || has(options.ignored, "container-runtime-fault") ||
      (!is_wanted && !options.verbose))
    return;
  const Findings findings = check_container_host(machine, is_wanted);
  append(report.findings, findings);
  std::ranges::stable_sort(report.findings, {}, &Finding::severity);
  if (!report.parts.empty()) append(report.parts.back().findings, findings);
}

}  // namespace gpuready
