#include "analysis/image/repositories.h"

#include "analysis/image/base_image.h"
#include "foundation/base/lists.h"

namespace gpuready {

bool is_plain_revision(std::string_view word) {
  constexpr std::size_t kLongest = 100;
  const auto is_plain = [](char c) { return is_word_character(c) || contains("./-+", {&c, 1}); };
  return !word.empty() && word.size() <= kLongest && is_word_character(word[0]) &&
         !contains(word, "..") && std::ranges::all_of(word, is_plain);
}

std::optional<PublicRepository> public_repository(const Catalog& catalog,
                                                  std::string_view address) {
  std::string_view rest = before(address, "#");
  consume(rest, "git+");
  if (!consume(rest, "https://") && !consume(rest, "http://")) return std::nullopt;
  consume(rest, "www.");
  PublicRepository found{
      .revision = std::string(after(rest, "@")),
      .subfolder = std::string(before(after(after(address, "#"), "subdirectory="), "&"))};
  Strings parts = words(before(rest, "@"), "/");
  if (parts.size() > 4 && parts[3] == "archive") {
    const std::string file = join({parts.begin() + 4, parts.end()}, "/");
    std::string_view revision = before(before(file, ".zip"), ".tar.gz");
    if (!consume(revision, "refs/heads/")) consume(revision, "refs/tags/");
    found.revision = revision;
    parts.resize(3);
  }
  if (parts.size() != 3 || !is_in_image_list(catalog, "git_hosts", parts[0])) return std::nullopt;
  if (parts[2].ends_with(".git")) parts[2].resize(parts[2].size() - 4);
  found.name = join(parts, "/");
  const bool is_plain = is_plain_revision(parts[1]) && is_plain_revision(parts[2]) &&
                        (found.revision.empty() || is_plain_revision(found.revision)) &&
                        (found.subfolder.empty() || is_plain_revision(found.subfolder));
  return is_plain ? std::optional(found) : std::nullopt;
}

}  // namespace gpuready
