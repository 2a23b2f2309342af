// Which revision of which repository the git commands of a RUN leave in a folder.
#include "analysis/image/run_commands.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

// The words that are no options, and no values of one.
void set_revision(FileInImage& clone, const std::string& revision) {
  clone.source = Path();
  if (clone.repository) clone.repository->revision = revision;
  if (!is_plain_revision(revision)) clone.repository.reset();
}

// A clone of the project's own repository is taken to hold what its folder does.
void read_clone(const ImageCommand& command, const Strings& operands) {
  const std::string name(before(Path(operands[1]).name(), ".git"));
  FileInImage clone{.repository = public_repository(command.tree.catalog(), operands[1]),
                    .is_clone = true};
  if (equal_but_for_case(name, command.tree.root().name())) clone.source = command.tree.root();
  if (const std::string branch = option_value(command.words, {"-b", "--branch"}); !branch.empty())
    set_revision(clone, branch);
  command.put(operands.size() > 2 ? operands[2] : name, clone);
}

}  // namespace

void read_git_command(const ImageCommand& command) {
  const Strings operands =
      operands_of(command.words, 1,
                  words("-C -c -b -B --branch --depth -j --jobs --filter -o --origin --config"));
  if (operands.empty()) return;
  if (operands[0] == "clone" && operands.size() > 1) return read_clone(command, operands);
  const bool moves =
      has(Strings{"checkout", "switch", "reset"}, operands[0]) && operands.size() > 1;
  const bool changes =
      has(Strings{"apply", "am", "merge", "cherry-pick", "rebase", "revert"}, operands[0]) ||
      (operands[0] == "pull" && operands.size() > 1);
  if (!moves && !changes) return;
  const Path folder = command.place_in_image(option_value(command.words, {"-C"}));
  std::vector<FileInImage>& files = command.stage.files;
  const auto clone = std::find_if(files.rbegin(), files.rend(), [&](const FileInImage& each) {
    return each.is_clone && folder.is_in(each.place);
  });
  if (clone == files.rend()) return;
  const bool is_known = moves && operands.size() == 2 && !command.is_conditional &&
                        !has(command.words, "--") && !contains(operands[1], "HEAD");
  set_revision(*clone, is_known ? operands[1] : "");
}

}  // namespace gpuready
