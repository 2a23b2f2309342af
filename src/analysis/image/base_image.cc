#include "analysis/image/base_image.h"

#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

// "12.4.1-cudnn-runtime-ubuntu22.04"
void read_cuda_tag(const Catalog& catalog, const Strings& parts, BaseImage& base) {
  base.cuda = Version::parse(parts.front()).value_or(Version());
  base.has_ptxas = base.has_compiler = has(parts, "devel");
  base.has_libraries = base.has_compiler || has(parts, "runtime");
  for (const std::string& part : parts) {
    if (!part.starts_with("cudnn")) continue;
    base.has_cudnn = true;
    // Tags have no number from cuDNN 9 on.
    const Version major = {to_int(after(part, "cudnn")).value_or(9)};
    const Version listed = image_tables(catalog).row_for("cuda", base.cuda).version("cudnn");
    base.cudnn = listed.known() && listed.first(1) == major ? listed : major;
  }
  if (base.cuda.known() && (base.has_libraries || has(parts, "base")))
    base.kind = BaseImage::Kind::Cuda;
}

// Completes "NVIDIA has no such tag: ...". Empty if it may have one.
std::string fault_in_cuda_tag(const Catalog& catalog, const Strings& parts, const Version& cuda) {
  if (!cuda.known() || cuda < image_tables(catalog)["cuda_tag"].front().version("from")) return {};
  if (cuda.size() != 3)
    return format_text("its versions have three numbers, as in {}.0", cuda.first(2).text());
  const CatalogRow& row = image_tables(catalog).row_for("cuda_tag", cuda);
  const std::string word = row.text("cudnn_word");
  const std::string newest = row.text("newest_ubuntu");
  for (const std::string& part : parts) {
    if (part.starts_with("cudnn") && part != word)
      return word.empty() ? format_text("none for {} has cuDNN", cuda.text())
                          : format_text("those for {} say {}", cuda.text(), word);
    if (part.starts_with("ubuntu") && !newest.empty() && after(part, "ubuntu") > newest)
      return format_text("those for {} go up to Ubuntu {}", cuda.text(), newest);
  }
  return {};
}

// "2.6.0-cuda12.4-cudnn9-devel" and "2.15.0-gpu"
void read_framework_tag(const Catalog& catalog, const Strings& parts, const CatalogRow& row,
                        BaseImage& base) {
  base.version = Version::parse(parts.front()).value_or(Version());
  const std::string word = row.text("gpu_word");
  const std::string* part =
      first_where(parts, [&](const std::string& each) { return each.starts_with(word); });
  base.is_for_gpu = part != nullptr;
  if (part != nullptr) base.cuda = Version::parse(after(*part, word)).value_or(Version());
  base.has_compiler = has(parts, "devel");
  if (base.version.known() || parts.front() == "latest") base.kind = BaseImage::Kind::Framework;
  for (const CatalogRow& each : image_tables(catalog)["contents"]) {
    if (each.text("framework") != base.framework || !base.version.known() ||
        !each.range("releases").allows(base.version))
      continue;
    base.python = each.version("python");
    base.is_managed = each.flag("is_managed");
    base.libraries_match = base.is_for_gpu && each.flag("libraries_match");
    if (!base.is_for_gpu || !each.version("cuda").known()) continue;
    base.cuda = each.version("cuda");
    base.cudnn = each.version("cudnn");
    base.has_libraries = base.has_cudnn = base.has_ptxas = true;
  }
}

// "24.10-py3"
void read_monthly_tag(const Catalog& catalog, const Strings& parts, BaseImage& base) {
  const Version month = Version::parse(parts.front()).value_or(Version());
  const auto& rows = image_tables(catalog)["monthly"];
  const CatalogRow* later =
      first_where(rows, [&](const CatalogRow& each) { return each.version("to") >= month; });
  if (!month.known() || month < rows.front().version("from") || later == nullptr ||
      parts.back() != "py3")
    return;
  const CatalogRow& row = image_tables(catalog).row_for("monthly", month);
  base.kind = BaseImage::Kind::Framework;
  base.version = row.version("version");
  base.oldest_cuda = row.version("cuda");
  base.cuda = later->version("cuda");
  if (row.version("python") == later->version("python")) base.python = row.version("python");
  base.has_python = base.is_for_gpu = base.is_nvidias_build = base.has_compiler = true;
}

void read_system(const Catalog& catalog, std::string_view tag, bool has_its_python,
                 BaseImage& base) {
  for (const CatalogRow& row : image_tables(catalog)["system"]) {
    if (std::ranges::none_of(row.list("words"),
                             [&](const auto& word) { return contains(tag, word); }))
      continue;
    base.glibc = row.version("glibc");
    if (!has_its_python) continue;
    base.python = row.version("python");
    base.is_managed = row.flag("is_managed");
    base.pythons_of_apt = row.list("all_pythons");
  }
}

}  // namespace

std::optional<bool> BaseImage::asks_for_gpus() const {
  if (kind == Kind::Unknown) return std::nullopt;
  return kind == Kind::Cuda || is_for_gpu;
}

std::string BaseImage::doubt() const {
  return format_text("gpuready does not know what the base image {} contains ({}).", name, place);
}

BaseImage base_image(const Catalog& catalog, const std::string& name, const std::string& place) {
  BaseImage base{name, place};
  std::string_view rest = before(name, "@");
  for (const char* registry : {"docker.io/", "library/"}) consume(rest, registry);
  const std::string repository = lower(before(rest, ":"));
  const CatalogRow* row = first_where(image_tables(catalog)["base"], [&](const CatalogRow& each) {
    return has(each.list("names"), repository);
  });
  const bool has_only_digest = contains(name, "@") && !contains(rest, ":");
  if (row == nullptr || contains(name, "$") || has_only_digest) return base;
  std::string tag(contains(rest, ":") ? after(rest, ":") : "latest");
  if (tag == "latest" && !row->text("latest").empty()) tag = row->text("latest");
  Strings parts = split(tag, "-");
  if (parts.front() == "latest" && has(parts, "py3") && !has(parts, "devel") &&
      !row->text("last_with_py3").empty())
    parts.front() = row->text("last_with_py3");
  const std::string kind = row->text("kind");
  read_system(catalog, tag, kind == "cuda" || row->flag("is_distribution"), base);
  base.framework = row->text("framework");
  base.has_conda = row->flag("has_conda");
  base.has_python = base.has_conda || row->flag("tag_has_python") || !base.framework.empty();
  if (kind == "cuda") {
    read_cuda_tag(catalog, parts, base);
    // With a digest, Docker takes no notice of the tag.
    if (repository.ends_with("/cuda") && !contains(name, "@"))
      base.fault_in_tag = fault_in_cuda_tag(catalog, parts, base.cuda);
  } else if (kind == "framework") {
    read_framework_tag(catalog, parts, *row, base);
  } else if (kind == "monthly") {
    read_monthly_tag(catalog, parts, base);
  } else {
    base.kind =
        kind == "musl" || contains(rest, "alpine") ? BaseImage::Kind::Musl : BaseImage::Kind::Plain;
  }
  for (std::string_view part : row->flag("tag_has_python") ? parts : Strings()) {
    consume(part, "python");
    if (const auto python = Version::parse(part);
        python && python->size() > 1 && python->major_number() == 3)
      base.python = python->first(2);
  }
  return base;
}

const CatalogTableFile& image_tables(const Catalog& catalog) { return catalog["images"]; }

const CatalogRow& image_facts(const Framework& framework) {
  static const CatalogRow none;
  const CatalogRow* row = first_where(
      image_tables(framework.catalog())["framework"],
      [&](const CatalogRow& each) { return each.text("name") == framework.info().name; });
  return row == nullptr ? none : *row;
}

bool is_in_image_list(const Catalog& catalog, std::string_view list, const std::string& word) {
  return has(image_tables(catalog)["lists"].front().list(list), word);
}

bool has_word_from_image_list(const Catalog& catalog, std::string_view list,
                              std::string_view text) {
  return std::ranges::any_of(image_tables(catalog)["lists"].front().list(list),
                             [&](const std::string& word) { return contains(text, word); });
}

}  // namespace gpuready
