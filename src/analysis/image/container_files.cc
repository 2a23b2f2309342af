#include "analysis/image/container_files.h"

#include "analysis/image/check_image.h"
#include "analysis/image/run_commands.h"
#include "analysis/image/services.h"
#include "analysis/project/cpu_requests.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

enum class ContainerFileKind { Other, Dockerfile, Compose, Devcontainer };

ContainerFileKind kind_of(const Path& file) {
  const std::string name = lower(file.name());
  if (name.ends_with("devcontainer.json")) return ContainerFileKind::Devcontainer;
  if (name.ends_with(".yml") || name.ends_with(".yaml"))
    return contains(name, "compose") ? ContainerFileKind::Compose : ContainerFileKind::Other;
  const bool is_named_so = contains(name, "dockerfile") || contains(name, "containerfile");
  return is_named_so && ProjectFileReader::kind_of(file) == ProjectFileReader::Kind::Other
             ? ContainerFileKind::Dockerfile
             : ContainerFileKind::Other;
}

void check_start(const ComposeOrDevcontainerService& service,
                 const ContainerFileCheckOptions& query, DockerfileCheckResult& verdict) {
  if (!verdict.is_for_gpu) return;
  if (!service.asks_for_gpu && !query.gpu_is_default) {
    // A host whose default runtime is NVIDIA's passes in the GPUs that this variable names.
    const bool may_get_one =
        !service.is_whole || service.variables.contains("NVIDIA_VISIBLE_DEVICES");
    if (may_get_one)
      verdict.doubts.push_back(
          format_text("Another file, or the host, may give {} a GPU.", service.name));
    verdict.findings.push_back(
        {.code = "container-without-gpu",
         .severity = may_get_one ? Severity::Warning : Severity::Error,
         .summary = format_text("No GPU is reserved for {}.", service.name),
         .subjects = {service.name},
         .evidence = {format_text("{} starts an image that is made for one.", service.place)},
         .remedy = service.has_nvidia_runtime ? "With `runtime: nvidia`, add this to the service's "
                                                "environment:\n  NVIDIA_VISIBLE_DEVICES: all"
                   : service.is_of_compose
                       ? "Add this to the service:\n  deploy: {resources: {reservations: {devices: "
                         "[{driver: nvidia, count: all, capabilities: [gpu]}]}}}"
                       : "Add this:\n  \"runArgs\": [\"--gpus\", \"all\"]"});
  }
  const auto shares_memory = [](const Framework* each) {
    return image_facts(*each).flag("shares_memory");
  };
  if (!service.has_shared_memory && std::ranges::any_of(verdict.frameworks, shares_memory)) {
    verdict.findings.push_back(
        {.code = "shared-memory-low",
         .severity = Severity::Warning,
         .summary =
             "Shared memory is so small that a data loader with workers may die with a bus error.",
         .subjects = {service.name, "/dev/shm"},
         .evidence = {format_text("{} leaves {} with Docker's 64 MiB.", service.place,
                                  service.name)},
         .remedy = service.is_of_compose ? "Add this to the service:\n  shm_size: 8gb"
                                         : "Add \"--shm-size=8g\" to runArgs."});
  }
}

// A service that is not about the GPU, such as a database, adds nothing.
void add_service(const ProjectFileReader& tree, const Path& file,
                 ComposeOrDevcontainerService service, bool another_has_gpu,
                 const Frameworks& known, const ContainerFileCheckOptions& query,
                 DockerfileCheckResult& all) {
  const auto is_hiding = [](const auto& each) { return hides_gpus(each.first, each.second.text); };
  const bool may_be_for_cpu =
      another_has_gpu && !service.asks_for_gpu && !service.has_nvidia_runtime;
  if (!service.asks_for_gpu && (names_cpu(service.name) || names_cpu(file.name()))) return;
  if (may_be_for_cpu && std::ranges::any_of(service.variables, is_hiding)) return;
  if (!service.build && service.image.empty())
    return all.doubts.push_back(
        format_text("{} names neither an image nor a Dockerfile in this folder.", service.name));
  if (service.build) {
    for (const auto& [name, value] : query.build_arguments) service.build->arguments[name] = value;
    service.build->repositories = query.repositories;
  }
  Result<DockerStage> stage =
      service.build ? read_stage(tree, *service.build)
                    : DockerStage::from(base_image(tree.catalog(), service.image, service.place));
  if (!stage)
    return all.doubts.push_back(
        format_text("{} was not checked: {}.", service.name, stage.error().message));
  for (const auto& [name, setting] : service.variables) stage->variables[name] = setting;
  stage->folder = Path("/workspace");
  stage->files.push_back({stage->folder, tree.root()});
  stage->repositories = query.repositories;
  for (const std::string& command : service.commands) read_commands(tree, file, 0, command, *stage);
  if (service.image_may_change)
    stage->note_unread(service.place + " adds a feature or another Compose file.");
  if (service.names_capabilities) stage->variables.erase("NVIDIA_DRIVER_CAPABILITIES");
  stage->start_command += service.start_command;
  // That runtime passes in the GPUs that this variable names, and no others.
  if (service.has_nvidia_runtime) {
    service.asks_for_gpu = service.asks_for_gpu ||
                           stage->variables.contains("NVIDIA_VISIBLE_DEVICES") ||
                           stage->base.asks_for_gpus().value_or(true);
  }
  for (const std::string& each : service.unread) add_once(all.doubts, each);
  DockerfileCheckResult verdict = check_image(*stage, query.target, known, query.solver);
  if (!verdict.is_for_gpu && !service.asks_for_gpu) return;
  check_start(service, query, verdict);
  for (Finding& finding : verdict.findings) {
    if (may_be_for_cpu && finding.code != "container-without-gpu") continue;
    if (!service.unread.empty()) finding.severity = Severity::Warning;
    if (may_be_for_cpu) {
      finding.severity = Severity::Warning;
      finding.remedy = "Only if it should use the GPU too. " + finding.remedy.text();
    }
    if (std::ranges::count(all.findings, finding.evidence, &Finding::evidence) == 0)
      all.findings.push_back(finding);
  }
  for (const std::string& doubt : verdict.doubts) add_once(all.doubts, doubt);
  for (const Framework* each : verdict.frameworks) add_once(all.frameworks, each);
}

Result<DockerfileCheckResult> check_file(const ProjectFileReader& tree, const Path& file,
                                         const Frameworks& known,
                                         const ContainerFileCheckOptions& query) {
  if (kind_of(file) == ContainerFileKind::Dockerfile) {
    return read_stage(tree, {.dockerfile = file,
                             .arguments = query.build_arguments,
                             .repositories = query.repositories})
        .map([&](const DockerStage& stage) {
          if (names_cpu(file.name()) || names_cpu(file.parent().name()) || names_cpu(stage.name))
            return DockerfileCheckResult{
                .doubts = {"By its name it is meant for the CPU, so it was not checked."}};
          return check_image(stage, query.target, known, query.solver);
        });
  }
  const auto services = kind_of(file) == ContainerFileKind::Compose ? read_compose(tree, file)
                                                                    : read_devcontainer(tree, file);
  if (!services) return failure_of(services);
  DockerfileCheckResult all;
  if (services->empty()) all.doubts.emplace_back("It has no services, so nothing was checked.");
  for (const ComposeOrDevcontainerService& each : *services)
    add_service(
        tree, file, each,
        std::ranges::any_of(
            *services, [](const auto& one) { return one.asks_for_gpu || one.has_nvidia_runtime; }),
        known, query, all);
  if (all.frameworks.empty() && all.doubts.empty())
    all.doubts.emplace_back("None of its containers is known to be meant for a GPU.");
  return all;
}

}  // namespace

bool is_container_file(const Path& file) { return kind_of(file) != ContainerFileKind::Other; }

Result<Report> check_container_file(const Machine& machine, const Path& file,
                                    const Frameworks& known,
                                    const ContainerFileCheckOptions& query) {
  const bool is_in_own_folder =
      file.parent().name() == ".devcontainer" && !machine.exists(file.parent().parent() / ".git");
  ProjectFileReader tree(catalog_of(known), machine,
                         is_in_own_folder ? file.parent().parent() : file);
  tree.add_repositories(query.repositories.folder);
  auto verdict = check_file(tree, file, known, query);
  if (!verdict) return failure_of(verdict);
  std::erase_if(verdict->findings,
                [&](const Finding& each) { return has(query.ignored, each.code); });
  Report report{.certain = verdict->doubts.empty(), .findings = most_important(verdict->findings)};
  const std::string name = tree.show(file);
  const std::string target =
      as_option(query.target).empty() ? "" : format_text(" ({})", describe(query.target));
  report.headline =
      report.has_error() ? format_text("The image from {} will not train on a GPU{}.", name, target)
      : !report.certain
          ? format_text("It is not known whether the image from {} will use a GPU{}.", name, target)
          : format_text("Nothing in {} is certain to stop its image from using a GPU{}.", name,
                        target);
  if (report.certain && report.findings.empty())
    report.headline = format_text("No problem was found in {}{}.", name, target);
  if (!report.has_error()) report.remarks = verdict->doubts;
  return report;
}

}  // namespace gpuready
