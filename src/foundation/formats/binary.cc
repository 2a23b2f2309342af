#include "foundation/formats/binary.h"

#include "foundation/base/lists.h"
#include "foundation/formats/elf.h"
#include "foundation/formats/pe.h"

namespace gpuready {
namespace {

template <typename Reader>
tl::expected<std::unique_ptr<ObjectFileReader>, BinaryReadError> open_as(ByteSource& source) {
  auto reader = Reader::open(source);
  if (!reader) return tl::unexpected(reader.error());
  return std::make_unique<Reader>(std::move(*reader));
}

}  // namespace

tl::expected<std::unique_ptr<ObjectFileReader>, BinaryReadError> open_reader(ByteSource& source,
                                                                             BinaryFormat format) {
  return format == BinaryFormat::Elf ? open_as<ElfReader>(source) : open_as<PeReader>(source);
}

std::optional<ObjectFileSection> find_section(ByteSource& source, std::string_view in_elf,
                                              std::string_view in_pe) {
  if (source.read(0, 2) != "MZ") return find_elf_section(source, in_elf);
  const auto reader = PeReader::open(source);
  return reader ? reader->section(in_pe) : std::nullopt;
}

std::optional<std::string> find_constant(ByteSource& source, std::string_view marker,
                                         std::size_t length) {
  constexpr std::size_t kChunk = 1U << 16U;
  // protobuf keeps its schemas in a small section of their own.
  for (const auto& [elf, pe] : {std::pair("protodesc_cold", ""), {".rodata", ".rdata"}}) {
    const ObjectFileSection section = find_section(source, elf, pe).value_or(ObjectFileSection{});
    for (std::uint64_t done = 0; done < section.size; done += kChunk) {
      const std::string chunk = source.read(section.offset + done, kChunk + marker.size());
      if (const auto found = chunk.find(marker); found != std::string::npos) {
        return source.read(section.offset + done + found + marker.size(), length);
      }
    }
  }
  return std::nullopt;
}

Strings find_library_names(ByteSource& source) {
  constexpr std::uint64_t kMostRead = 16U << 20U;
  constexpr std::size_t kChunk = 1U << 16U;
  constexpr std::size_t kLongestName = 48;
  const bool is_dll = source.read(0, 2) == "MZ";
  const std::string_view ending = is_dll ? ".dll" : ".so.";
  const ObjectFileSection section =
      find_section(source, ".rodata", ".rdata").value_or(ObjectFileSection{});
  Strings names;
  for (std::uint64_t done = 0; done < std::min(section.size, kMostRead); done += kChunk) {
    const std::string chunk = source.read(section.offset + done, kChunk + kLongestName);
    for (auto at = chunk.find(ending); at != std::string::npos; at = chunk.find(ending, at + 1)) {
      std::size_t start = at;
      while (start > 0 && is_word_character(chunk[start - 1])) --start;
      const std::size_t end = chunk.find_first_not_of("0123456789.", at + ending.size());
      if (end == std::string::npos || chunk[end] != '\0' || end - start > kLongestName) continue;
      const std::string name = chunk.substr(start, end - start);
      const std::string_view stem = is_dll ? std::string_view(name) : after(name, "lib");
      if ((stem.starts_with("cu") || stem.starts_with("nv")) && !name.ends_with('.'))
        add_once(names, name);
    }
  }
  return names;
}

}  // namespace gpuready
