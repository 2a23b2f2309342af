#include "base/utf16.h"

#include "base/byte_source.h"
#include "base/quoting.h"

namespace gpuready {
namespace {

constexpr unsigned kHighSurrogate = 0xD800;
constexpr unsigned kLowSurrogate = 0xDC00;
constexpr unsigned kFirstPair = 0x10000;

bool is_surrogate(unsigned unit, unsigned kind) { return (unit & 0xFC00U) == kind; }

void append_utf8(std::string& text, unsigned code) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < kFirstPair ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> (6 * more));
  for (unsigned left = more; left-- > 0;)
    text += static_cast<char>(0x80U | (code >> (6 * left) & 0x3FU));
}

bool starts_with_surrogate(std::string_view text) {
  const auto byte = [&](int index) { return unsigned{little_endian<std::uint8_t>(text, index)}; };
  return byte(0) == 0xED && (byte(1) & 0xE0U) == 0xA0 && (byte(2) & 0xC0U) == 0x80;
}

}  // namespace

void append_character(std::string& text, unsigned code) {
  const bool is_half = code >= kHighSurrogate && code < 0xE000;
  append_utf8(text, is_half ? 0xFFFD : code);
}

std::string from_utf16(std::u16string_view units) {
  std::string text;
  for (std::size_t i = 0; i < units.size(); ++i) {
    unsigned code = units[i];
    if (is_surrogate(code, kHighSurrogate) && i + 1 < units.size() &&
        is_surrogate(units[i + 1], kLowSurrogate))
      code = kFirstPair + ((code - kHighSurrogate) << 10U) + (units[++i] - kLowSurrogate);
    append_utf8(text, code);
  }
  return text;
}

std::string from_utf16_bytes(std::string_view bytes) {
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units += little_endian<char16_t>(bytes, at);
  return from_utf16(units);
}

std::string as_utf8(std::string_view bytes) {
  const auto starts = [&](std::string_view mark, std::size_t zero_at) {
    return consume(bytes, mark) || (bytes.size() > 1 && bytes[zero_at] == '\0');
  };
  if (consume(bytes, "\xEF\xBB\xBF")) return std::string(bytes);
  if (starts("\xFF\xFE", 1)) return from_utf16_bytes(bytes);
  const bool is_big_endian = starts("\xFE\xFF", 0);
  std::string text(bytes);
  if (!is_big_endian) return text;
  for (std::size_t at = 0; at + 1 < text.size(); at += 2) std::swap(text[at], text[at + 1]);
  return from_utf16_bytes(text);
}

std::u16string to_utf16(std::string_view text) {
  std::u16string units;
  while (!text.empty()) {
    const std::size_t length = starts_with_surrogate(text) ? 3 : utf8_length(text);
    unsigned code = length == 0 ? 0xFFFD : static_cast<unsigned char>(text[0]);
    if (length > 1) code &= 0x7FU >> length;
    for (std::size_t i = 1; i < length; ++i)
      code = code << 6U | (static_cast<unsigned char>(text[i]) & 0x3FU);
    if (code >= kFirstPair) {
      units += static_cast<char16_t>(kHighSurrogate + ((code - kFirstPair) >> 10U));
      code = kLowSurrogate + (code & 0x3FFU);
    }
    units += static_cast<char16_t>(code);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return units;
}

}  // namespace gpuready
