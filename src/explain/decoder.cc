#include "explain/decoder.h"

#include <algorithm>

#include "base/utf16.h"

namespace gpuready {
namespace {

constexpr std::size_t kSniffed = 4096;

std::size_t zeros_from(std::string_view bytes, std::size_t first) {
  std::size_t count = 0;
  for (std::size_t i = first; i < bytes.size(); i += 2) count += bytes[i] == '\0' ? 1 : 0;
  return count;
}

// NUL alone proves nothing: PowerShell appends UTF-16 to a UTF-8 file.
bool looks_binary(std::string_view text) {
  const auto odd = [](char c) {
    return c > 0 && c < ' ' && !contains("\a\b\t\n\f\r\x1b", {&c, 1});
  };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(text, odd));
  return count * 30 > text.size() || text.starts_with("\177ELF") ||
         text.starts_with(std::string(64, '\0'));
}

}  // namespace

Result<LogDecoder> LogDecoder::for_start(std::string_view start) {
  start = start.substr(0, kSniffed);
  for (const char* magic : {"\x1f\x8b", "PK\3\4",
                            "\xfd"
                            "7zXZ",
                            "\x28\xb5\x2f\xfd"}) {
    if (start.starts_with(magic))
      return bad_input("is compressed",
                       "Unpack it first, or pipe it in: zcat FILE | gpuready explain");
  }
  LogDecoder decoder;
  const std::size_t even = zeros_from(start, 0);
  const std::size_t odd = zeros_from(start, 1);
  const auto mostly = [&](std::size_t zeros, std::size_t others) {
    return zeros * 5 > start.size() * 2 && others * 8 < zeros;
  };
  if (start.starts_with("\xff\xfe") || mostly(odd, even)) decoder.encoding_ = Encoding::Utf16Little;
  if (start.starts_with("\xfe\xff") || mostly(even, odd)) decoder.encoding_ = Encoding::Utf16Big;
  const std::string text(LogDecoder(decoder).decode(start));
  if (looks_binary(text))
    return bad_input("is not text",
                     "explain reads a program's output. For a screenshot, paste its text.");
  const std::string_view opening = trim(text, " \t\r\n\xEF\xBB\xBF");
  decoder.is_notebook_ = opening.starts_with('{') &&
                         (contains(opening, "\"cells\"") || contains(opening, "\"nbformat\""));
  return decoder;
}

std::string_view LogDecoder::from_utf16(std::string_view bytes) {
  pending_ += bytes;
  utf8_.clear();
  const std::size_t high = encoding_ == Encoding::Utf16Little ? 1 : 0;
  const auto unit = [&](std::size_t at) {
    return unsigned{static_cast<unsigned char>(pending_[at + high])} << 8U |
           static_cast<unsigned char>(pending_[at + 1 - high]);
  };
  std::size_t at = 0;
  for (; at + 2 <= pending_.size(); at += 2) {
    unsigned code = unit(at);
    if (code >> 10U == 0x36) {
      if (at + 4 > pending_.size()) break;
      if (unit(at + 2) >> 10U == 0x37)
        code = 0x10000 + ((code & 0x3FFU) << 10U | (unit(at += 2) & 0x3FFU));
    }
    append_character(utf8_, code);
  }
  pending_.erase(0, at);
  return utf8_;
}

std::string_view LogDecoder::decode(std::string_view bytes) {
  const std::string_view text = encoding_ == Encoding::Bytes ? bytes : from_utf16(bytes);
  if (!is_notebook_) return text;
  outputs_.clear();
  notebook_.feed(text, outputs_);
  return outputs_;
}

}  // namespace gpuready
