#include "foundation/formats/line_filter.h"

#include <regex>

#include "foundation/base/lists.h"

namespace gpuready {
namespace {

// With these limits no pattern can keep std::regex busy, or overflow its stack.
constexpr std::size_t kLongestPattern = 300;
constexpr std::size_t kLongestFilteredLine = 300;
constexpr std::size_t kLargestFilteredText = 100'000;
constexpr std::size_t kMostRules = 20;
constexpr int kMostRepeats = 3;
constexpr int kMostChoices = 6;

// From after its "[" to its end.
std::optional<std::string> take_bracket(std::string_view& rest) {
  std::size_t end = rest.starts_with('^') ? 1 : 0;
  if (rest.substr(end).starts_with(']')) return std::nullopt;
  while (end < rest.size() && rest[end] != ']') {
    if (rest[end] == '\\') return std::nullopt;
    end = rest.substr(end).starts_with("[:") ? std::min(rest.find(":]", end), rest.size()) + 2
                                             : end + 1;
  }
  if (end >= rest.size()) return std::nullopt;
  std::string bracket = "[" + std::string(rest.substr(0, end + 1));
  rest.remove_prefix(end + 1);
  return bracket;
}

// A pattern of POSIX, with GNU's additions, as std::regex takes it.
std::optional<std::string> as_ecmascript(std::string_view rest, bool is_extended) {
  std::string pattern;
  int repeats = 0;
  int choices = 0;
  while (!rest.empty()) {
    const bool is_escaped = consume(rest, "\\");
    if (rest.empty()) return std::nullopt;
    const std::string sign(1, rest[0]);
    rest.remove_prefix(1);
    const bool is_special = contains("(){}|+?", sign) ? is_escaped != is_extended
                                                      : !is_escaped && contains(".*[^$", sign);
    if (!is_special) {
      if (is_escaped &&
          (contains("<>`'", sign) || (is_word_character(sign[0]) && !contains("bswSW", sign))))
        return std::nullopt;
      pattern += (is_escaped || contains("(){}|+?]", sign) ? "\\" : "") + sign;
      continue;
    }
    const bool is_repeat = contains("*+", sign);
    repeats += is_repeat ? 1 : 0;
    choices += contains("(?", sign) ? 1 : 0;
    const bool is_first = pattern.empty() || contains("(|^", pattern.substr(pattern.size() - 1));
    const bool is_last = rest.empty() || rest.starts_with("\\)") || rest.starts_with("\\|");
    const bool is_literal_anchor =
        !is_extended &&
        ((sign == "^" && (!is_first || pattern.ends_with('^'))) || (sign == "$" && !is_last));
    const bool has_no_atom =
        contains("*+?", sign) && (is_first || contains("*+?", pattern.substr(pattern.size() - 1)));
    if (contains("{}", sign) || is_literal_anchor || has_no_atom ||
        (is_repeat && pattern.ends_with(')')) || repeats > kMostRepeats || choices > kMostChoices)
      return std::nullopt;
    const auto next = sign == "[" ? take_bracket(rest) : sign == "." ? "[^\\n]" : sign;
    if (!next) return std::nullopt;
    pattern += *next;
  }
  return pattern;
}

// Up to the next delimiter, which is taken too.
std::optional<std::string> take_field(std::string_view& rest, char delimiter) {
  std::string field;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == delimiter) return rest.remove_prefix(at + 1), field;
    if (rest[at] == '\\' && at + 1 < rest.size() && (rest[++at] != '/' || delimiter != '/'))
      field += '\\';
    field += rest[at];
  }
  return std::nullopt;
}

}  // namespace

struct LineFilter::Rule {
  std::regex pattern;
  std::optional<std::string> replacement;  // without one, the line is dropped
  bool replaces_all = false;
};

bool LineFilter::add_rule(std::string_view pattern, std::string_view flags,
                          std::optional<std::string> replacement) try {
  const bool is_extended = contains(flags, "E") || contains(flags, "r");
  const auto translated = as_ecmascript(pattern, is_extended);
  // Of several alternatives sed replaces the longest, and std::regex the first.
  if (!translated || pattern.empty() || pattern.size() > kLongestPattern ||
      rules_.size() == kMostRules ||
      (replacement && (contains(*translated, "|") || contains(*replacement, "\\"))))
    return false;
  if (replacement) replacement = replace_all(replace_all(*replacement, "$", "$$"), "&", "$&");
  rules_.push_back(std::make_shared<const Rule>(Rule{
      std::regex(*translated, contains(flags, "I") ? std::regex::icase : std::regex::ECMAScript),
      std::move(replacement), contains(flags, "g")}));
  return true;
} catch (const std::regex_error&) {
  return false;
}

bool LineFilter::add_sed_script(std::string_view script, const std::string& flags) {
  for (script = trim(script, " ;\n"); !script.empty(); script = trim(script, " ;\n")) {
    const bool replaces = consume(script, "s");
    if (script.empty() || (!replaces && script[0] != '/')) return false;
    const char delimiter = script[0];
    script.remove_prefix(1);
    const auto pattern = take_field(script, delimiter);
    const auto replacement = replaces ? take_field(script, delimiter) : std::nullopt;
    const std::string_view end = script.substr(0, script.find_first_of(";\n"));
    script.remove_prefix(end.size());
    const bool is_known =
        replaces ? replacement && trim(end, " gI").empty() : trim(end, " I") == "d";
    if (!pattern || !is_known || !add_rule(*pattern, flags + std::string(end), replacement))
      return false;
  }
  return true;
}

bool LineFilter::read_options(const Strings& command, Strings& scripts, std::string& flags) {
  for (std::size_t index = 1; index < command.size(); ++index) {
    const std::string& word = command[index];
    if (!word.starts_with('-')) {
      files_.push_back(word);
      continue;
    }
    // What follows sed's -i is the ending of a backup.
    const std::size_t in_place = command[0] == "sed" ? word.find('i') : std::string::npos;
    const std::string letters = word.substr(1, in_place);
    if (word == "-" || letters.find_first_not_of("Eeirv") != std::string::npos) return false;
    flags += letters;
    if (!contains(letters, "e")) continue;
    if (!letters.ends_with('e') || ++index == command.size()) return false;
    scripts.push_back(command[index]);
  }
  return true;
}

std::optional<LineFilter> LineFilter::parse(const Strings& command) {
  LineFilter filter;
  Strings scripts;
  std::string flags;
  if (command.empty() || !filter.read_options(command, scripts, flags)) return std::nullopt;
  const std::string& program = command[0];
  if (program == "cat") return flags.empty() ? std::optional(filter) : std::nullopt;
  if (scripts.empty() && !filter.files_.empty()) {
    scripts.push_back(filter.files_.front());
    filter.files_.erase(filter.files_.begin());
  }
  filter.ends_last_line_ = program != "sed";
  filter.is_in_place_ = program == "sed" && contains(flags, "i");
  const auto add = [&](const std::string& script) {
    if (program == "sed") return !contains(flags, "v") && filter.add_sed_script(script, flags);
    return (program == "grep" || program == "egrep") && contains(flags, "v") &&
           !contains(flags, "r") && !contains(script, "\n") && filter.files_.size() < 2 &&
           filter.add_rule(script, replace_all(flags, "i", "I") + (program == "egrep" ? "E" : ""));
  };
  return !scripts.empty() && std::ranges::all_of(scripts, add) ? std::optional(filter)
                                                               : std::nullopt;
}

std::optional<std::string> LineFilter::apply(std::string_view text) const {
  if (rules_.empty()) return std::string(text);
  if (text.size() > kLargestFilteredText) return std::nullopt;
  Strings all = split(text, "\n");
  for (std::size_t index = 0; index < all.size(); ++index) {
    std::string& line = all[index];
    for (const auto& rule : rules_) {
      if (line.empty()) break;
      if (line.size() > kLongestFilteredLine) return std::nullopt;
      if (rule->replacement) {
        line = std::regex_replace(line, rule->pattern, *rule->replacement,
                                  rule->replaces_all ? std::regex_constants::format_default
                                                     : std::regex_constants::format_first_only);
      } else if (std::regex_search(line, rule->pattern)) {
        if (index > 0 && trim(all[index - 1]).ends_with('\\')) return std::nullopt;
        line.clear();
      }
    }
  }
  if (ends_last_line_ && !text.ends_with('\n')) all.emplace_back();
  return join(all, "\n");
}

}  // namespace gpuready
