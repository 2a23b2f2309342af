#include "change/solve/git_fetcher.h"

#include "change/plan/installer.h"
#include "change/solve/scratch_folder.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

constexpr std::size_t kMostRepositories = 20;
// git downloads only these, so a repository's data and models stay where they are.
constexpr const char* kFetchedFiles =
    "*.py *.sh *.toml *.cfg *.lock *.in *.yml *.yaml *req*.txt *constraint*.txt "
    "**/req*/**/*.txt Pipfile Makefile .python-version";

class GitFetcher {
 public:
  GitFetcher(std::optional<Path> git, std::unique_ptr<ScratchFolder> scratch)
      : git_(std::move(git)), scratch_(std::move(scratch)) {}

  Result<Path> copy_of(const PublicRepository& repository) {
    const std::string name =
        repository.name +
        (repository.revision.empty() ? "" : "@" + replace_all(repository.revision, "/", "~"));
    if (const auto known = copies_.find(name); known != copies_.end()) return known->second;
    if (copies_.size() == kMostRepositories)
      return bad_input(format_text("gpuready reads at most {} repositories", kMostRepositories));
    return copies_.emplace(name, fetch(repository, name)).first->second;
  }

 private:
  bool succeeds(const Path& git, const Strings& arguments) const {
    ProcessCommand command{.argv = {git.text()},
                           .variables = {{"GIT_TERMINAL_PROMPT", "0"},
                                         {"GIT_ASKPASS", ""},
                                         {"GIT_LFS_SKIP_SMUDGE", "1"}},
                           .folder = scratch_->path(),
                           .limit = std::chrono::minutes(2)};
    // In a hook of git's, these point at the user's own repository.
    for (const std::string& name : words("GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE GIT_COMMON_DIR "
                                         "GIT_OBJECT_DIRECTORY GIT_QUARANTINE_PATH GIT_PREFIX"))
      command.variables[name] = std::nullopt;
    for (const std::string& setting :
         Strings{"credential.helper=", "core.symlinks=true", "core.sparseCheckout=true",
                 "core.sparseCheckoutCone=false", "submodule.recurse=false",
                 "core.hooksPath=" + (scratch_->path() / "none").text()})
      append(command.argv, {"-c", setting});
    append(command.argv, arguments);
    const auto outcome = platform::run(command);
    return outcome && outcome->succeeded();
  }

  Result<Path> fetch(const PublicRepository& repository, const std::string& name) const {
    if (!git_) return bad_input("git is not installed");
    Path folder = scratch_->path() / name;
    Strings clone = {"clone", "--quiet", "--template=", "--no-checkout", "--filter=blob:none"};
    // A revision may be the start of a commit's name, which only the history can tell.
    if (repository.revision.empty()) clone.emplace_back("--depth=1");
    append(clone, {"https://" + repository.name, folder.text()});
    if (!succeeds(*git_, clone)) return bad_input("git could not fetch it");
    const std::string revision = repository.revision.empty() ? "HEAD" : repository.revision;
    if (!scratch_->write(name + "/.git/info/sparse-checkout", join(words(kFetchedFiles), "\n")) ||
        !succeeds(*git_, {"-C", folder.text(), "checkout", "--quiet", "--force", revision, "--"}))
      return bad_input(format_text("git could not check out {}", revision));
    return folder;
  }

  std::optional<Path> git_;
  std::unique_ptr<ScratchFolder> scratch_;
  std::map<std::string, Result<Path>> copies_;
};

}  // namespace

Result<RepositoryFetcher> git_fetcher(const Machine& machine) {
  auto scratch = ScratchFolder::make(machine);
  if (!scratch) return failure_of(scratch);
  RepositoryFetcher fetcher{(*scratch)->path()};
  fetcher.fetch = [git = std::make_shared<GitFetcher>(find_tool(machine, "git"),
                                                      std::move(*scratch))](const auto& wanted) {
    return git->copy_of(wanted);
  };
  return fetcher;
}

}  // namespace gpuready
