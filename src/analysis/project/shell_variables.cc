#include "analysis/project/shell_variables.h"

#include "foundation/base/lists.h"

namespace gpuready {
namespace {

constexpr char kGap = '\0';  // where a value falls apart into words

// The length of the expansion that the text starts with.
std::size_t length_of_expansion(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == kExpansion ? 1 : text[at] == kExpansionEnd ? -1 : 0;
    if (depth == 0) return at + 1;
  }
  return text.size();
}

}  // namespace

ShellValues ShellVariables::values_of(const std::string& name) const {
  for (const Changes* each : {&latest_, earlier_.get()}) {
    if (const auto found = each->find(name); found != each->end()) return found->second;
  }
  const auto text = inherited_(name);
  return {{text, text.has_value()}};
}

ShellValues ShellVariables::exported_values_of(const std::string& name) const {
  ShellValues values;
  for (ShellValue each : values_of(name)) {
    if (!each.is_exported) each.text.reset();
    if (!has(values, each.text, &ShellValue::text)) values.push_back(each);
  }
  return values;
}

std::optional<std::string> ShellVariables::value_of(const std::string& name) const {
  const ShellValues values = values_of(name);
  const bool is_one = std::ranges::all_of(
      values, [&](const ShellValue& each) { return each.text == values[0].text; });
  return is_one ? values[0].text : std::nullopt;
}

ShellVariables::Changes ShellVariables::all_changes() const {
  Changes all = *earlier_;
  for (const auto& [name, values] : latest_) all[name] = values;
  return all;
}

Strings ShellVariables::names() const {
  Strings names;
  for (const auto& each : all_changes()) names.push_back(each.first);
  return names;
}

void ShellVariables::change(const std::string& name, bool is_sure,
                            const std::function<void(ShellValue&)>& how) {
  constexpr std::size_t kMostValues = 8;
  constexpr std::size_t kLongestValue = 8192;  // values that repeat each other grow without end
  const ShellValues earlier = values_of(name);
  ShellValues values = is_sure ? ShellValues() : earlier;
  for (ShellValue each : earlier) {
    how(each);
    if (values.size() >= kMostValues || (each.text && each.text->size() > kLongestValue))
      each.text = expansion_of(name);
    const auto is_same = [&](const ShellValue& one) {
      return one.text == each.text && one.is_exported == each.is_exported;
    };
    if (std::ranges::none_of(values, is_same)) values.push_back(each);
  }
  latest_[name] = std::move(values);
  constexpr std::size_t kMostLatest = 64;
  if (latest_.size() < kMostLatest) return;
  earlier_ = std::make_shared<Changes>(all_changes());
  latest_.clear();
}

void ShellVariables::export_value(const std::string& name, const std::string& text,
                                  const std::string& place) {
  change(name, true, [&](ShellValue& value) { value = {text, true, place}; });
}

void ShellVariables::forget_unexported() {
  Changes all = all_changes();
  for (auto& [name, values] : all) values = exported_values_of(name);
  earlier_ = std::make_shared<Changes>(std::move(all));
  latest_.clear();
}

std::optional<std::string> ShellVariables::expansion(std::string_view inside,
                                                     bool as_if_no_input) const {
  if (inside == kFolderOfScript) return value_of(std::string(inside));
  const bool is_argument =
      inside == "@" || inside == "*" || (!inside.empty() && inside[0] >= '1' && inside[0] <= '9');
  const std::string name(inside.begin(), is_argument
                                             ? inside.begin() + 1
                                             : std::ranges::find_if_not(inside, is_word_character));
  std::string_view rest = inside.substr(name.size());
  if (name.empty()) return std::nullopt;
  // The variable "@" is set once the arguments are not the user's own.
  if (is_argument && (!as_if_no_input || values_of("@").back().text)) return std::nullopt;
  const ShellValues values = is_argument ? ShellValues(1) : values_of(name);
  const std::optional<std::string>& text = values[0].text;
  if (std::ranges::any_of(values, [&](const ShellValue& each) { return each.text != text; }))
    return std::nullopt;
  if (rest.empty()) return text || !(as_if_no_input || name.ends_with("PATH")) ? text : "";
  const bool minds_empty = consume(rest, ":");
  if (rest.empty() || (text && text->starts_with(kExpansion))) return std::nullopt;
  const bool is_set = text && !(minds_empty && text->empty());
  switch (rest[0]) {
    case '-':
    case '=': return is_set ? *text : expand(rest.substr(1), as_if_no_input, false);
    case '+': return is_set ? expand(rest.substr(1), as_if_no_input, false) : "";
    case '?': return is_set ? text : std::nullopt;
    default: return std::nullopt;
  }
}

std::string ShellVariables::expand(std::string_view word, bool as_if_no_input,
                                   bool marks_gaps) const {
  std::string text;
  for (std::size_t start = word.find(kExpansion); start != std::string_view::npos;
       start = word.find(kExpansion)) {
    text += word.substr(0, start);
    const std::string_view whole = word.substr(start, length_of_expansion(word.substr(start)));
    word.remove_prefix(start + whole.size());
    auto value = whole.size() < 3 ? std::nullopt
                                  : expansion(whole.substr(2, whole.size() - 3), as_if_no_input);
    if (value && marks_gaps && whole[1] == ' ' && !is_computed(*value))
      std::ranges::replace_if(
          *value, [](char c) { return c == ' ' || c == '\t' || c == '\n'; }, kGap);
    text += value.value_or(std::string(whole));
  }
  return text.append(word);
}

std::string ShellVariables::expanded(std::string_view word, bool as_if_no_input) const {
  return expand(word, as_if_no_input, false);
}

Strings ShellVariables::expanded(const Strings& written) const {
  Strings all;
  for (const std::string& word : written) {
    const std::string text = expand(word, false, true);
    const bool is_unquoted = contains(word, std::string{kExpansion, ' '});
    append(all, is_unquoted ? words(text, {&kGap, 1}) : Strings{text});
  }
  return all;
}

}  // namespace gpuready
