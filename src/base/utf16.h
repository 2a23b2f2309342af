// Windows's text. A lone surrogate, which a file name may hold, survives the round trip (WTF-8).
#pragma once

#include <string>
#include <string_view>

namespace gpuready {

// As UTF-8. Here a lone surrogate becomes U+FFFD.
void append_character(std::string& text, unsigned code);

std::string from_utf16(std::u16string_view units);
// Of little-endian bytes, as in a file.
std::string from_utf16_bytes(std::string_view bytes);
// Of a file that an editor or PowerShell may have saved as UTF-16, or with a byte-order mark.
std::string as_utf8(std::string_view bytes);
// Each byte that is no part of a character becomes U+FFFD.
std::u16string to_utf16(std::string_view text);

}  // namespace gpuready
