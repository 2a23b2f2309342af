#include "foundation/formats/option_lists.h"

#include <algorithm>

namespace gpuready {
namespace {

WrittenOption split_option(std::string_view text, std::string_view sign) {
  WrittenOption option{std::string(text), std::string(trim(before(text, sign)))};
  if (contains(text, sign)) option.value = trim(after(text, sign));
  return option;
}

std::size_t length_of_dashed_option(std::string_view text) {
  const std::size_t word = std::min(text.find_first_of(" \t\r\n"), text.size());
  const std::size_t open = before(text.substr(0, word), "=").size() + 1;
  if (open >= word || (text[open] != '"' && text[open] != '\'')) return word;
  for (std::size_t at = open + 1; at < text.size(); ++at) {
    if (text[at] == text[open]) return at + 1;
    if (text[at] == '\\' && text[open] == '"') ++at;
  }
  return text.size();
}

}  // namespace

std::vector<WrittenOption> parse_dashed_options(std::string_view text) {
  std::vector<WrittenOption> options;
  for (text = trim(text); text.starts_with('-');
       text = trim(text.substr(options.back().text.size())))
    options.push_back(split_option(text.substr(0, length_of_dashed_option(text)), "="));
  return options;
}

std::vector<WrittenOption> parse_colon_options(std::string_view text) {
  std::vector<WrittenOption> options;
  std::size_t start = 0;
  bool is_in_list = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size() && (text[at] == '[' || text[at] == ']')) is_in_list = text[at] == '[';
    if (at < text.size() && (text[at] != ',' || is_in_list)) continue;
    const std::string_view option = trim(text.substr(start, at - start));
    if (!option.empty()) options.push_back(split_option(option, ":"));
    start = at + 1;
  }
  return options;
}

}  // namespace gpuready
