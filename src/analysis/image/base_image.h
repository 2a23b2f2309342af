// What an image's name says about its contents, from data/images.toml.
#pragma once

#include "model/catalog/catalog.h"
#include "model/framework/framework.h"

namespace gpuready {

struct BaseImage {
  enum class Kind { Unknown, Plain, Musl, Cuda, Framework };

  std::string name;  // as it is written
  std::string place;
  Kind kind = Kind::Unknown;
  std::string fault_in_tag;  // completes "NVIDIA has no such tag:"
  Version python;            // that it has, or else the one that apt would install
  bool is_managed = false;   // pip refuses to change that Python
  Strings pythons_of_apt;    // empty where they are not known
  bool has_python = false;
  bool has_conda = false;
  Version glibc;
  Version cuda;
  Version oldest_cuda;  // of a monthly image, whose `cuda` is the newest that it may have
  bool has_libraries = false;
  bool libraries_match = false;  // they are those that its framework was built with
  bool has_compiler = false;
  bool has_ptxas = false;
  bool has_cudnn = false;
  Version cudnn;  // its major version alone, where no more is known

  std::string framework;
  Version version;
  bool is_for_gpu = false;
  bool is_nvidias_build = false;  // of the framework, which is in no table

  // Whether it sets NVIDIA_VISIBLE_DEVICES. Nullopt where that is not known.
  std::optional<bool> asks_for_gpus() const;
  // The sentence for an image of the kind Unknown.
  std::string doubt() const;
};

BaseImage base_image(const Catalog& catalog, const std::string& name, const std::string& place);

const CatalogTableFile& image_tables(const Catalog& catalog);
const CatalogRow& image_facts(const Framework& framework);
bool is_in_image_list(const Catalog& catalog, std::string_view list, const std::string& word);
bool has_word_from_image_list(const Catalog& catalog, std::string_view list, std::string_view text);

}  // namespace gpuready
