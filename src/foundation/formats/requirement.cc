#include "foundation/formats/requirement.h"

#include <algorithm>

namespace gpuready {
namespace {

// Three-valued, so that `extra == "x" and unknown` is still false.
class MarkerEvaluator {
 public:
  MarkerEvaluator(std::string_view text, const MarkerValues& values)
      : rest_(text), values_(values) {}

  std::optional<bool> whole() {
    const auto value = either(0);
    return malformed_ || !trim(rest_).empty() ? std::nullopt : value;
  }

 private:
  static constexpr int kDeepestNesting = 32;

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    return consume(rest_, token);
  }

  static std::optional<bool> combine(std::optional<bool> left, std::optional<bool> right,
                                     bool decisive) {
    if (left == decisive || right == decisive) return decisive;
    return left && right ? std::optional(!decisive) : std::nullopt;
  }

  std::optional<bool> either(int depth) {
    auto value = both(depth);
    while (!malformed_ && take("or")) value = combine(value, both(depth), true);
    return value;
  }

  std::optional<bool> both(int depth) {
    auto value = term(depth);
    while (!malformed_ && take("and")) value = combine(value, term(depth), false);
    return value;
  }

  std::optional<bool> term(int depth) {
    if (depth < kDeepestNesting && take("(")) {
      const auto value = either(depth + 1);
      malformed_ = malformed_ || !take(")");
      return value;
    }
    is_extra_ = false;
    const auto left = operand();
    for (const char* relation : {"===", "==", "!=", "<=", ">=", "~=", "<", ">", "not in", "in"}) {
      if (!take(relation)) continue;
      const auto right = operand();
      if (!left || !right) return std::nullopt;
      return is_extra_ ? compare(normalised_package_name(*left), relation,
                                 normalised_package_name(*right))
                       : compare(*left, relation, *right);
    }
    malformed_ = true;
    return std::nullopt;
  }

  std::optional<std::string> operand() {
    for (const char* quote : {"\"", "'"}) {
      if (!take(quote)) continue;
      malformed_ = malformed_ || !contains(rest_, quote);
      const std::string_view literal = before(rest_, quote);
      rest_ = after(rest_, quote);
      return std::string(literal);
    }
    const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, is_word_character));
    rest_.remove_prefix(name.size());
    malformed_ = malformed_ || name.empty();
    is_extra_ = is_extra_ || name == "extra";
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }

  static std::optional<bool> compare(const std::string& left, const std::string& relation,
                                     const std::string& right) {
    if (relation.ends_with("in")) return contains(right, left) == (relation == "in");
    const auto version = Version::parse(left);
    const auto range = VersionRange::parse(relation + right);
    if (version && range) return range->allows(*version);
    if (relation.starts_with("==")) return left == right;
    return relation == "!=" ? std::optional(left != right) : std::nullopt;
  }

  std::string_view rest_;
  const MarkerValues& values_;
  bool malformed_ = false;
  bool is_extra_ = false;  // the comparison that is being read is of names of extras
};

// An address may hold a semicolon, so the one that ends it has a space beside it.
std::size_t start_of_marker(std::string_view text) {
  const std::size_t first = std::min(text.find(';'), text.size());
  if (!contains(text.substr(0, first), "@")) return first;
  return std::min({text.find(" ;"), text.find("; "), text.size()});
}

}  // namespace

std::optional<Requirement> Requirement::parse(std::string_view text) {
  const std::size_t marker = start_of_marker(text);
  std::string_view rest = trim(text.substr(0, marker));
  const std::string name(rest.begin(), std::ranges::find_if_not(rest, [](char c) {
                           return is_word_character(c) || c == '-' || c == '.';
                         }));
  rest = trim(rest.substr(name.size()));
  if (rest.starts_with('[')) rest = trim(after(rest, "]"));
  const auto range = VersionRange::parse(rest.starts_with('@') ? "" : trim(rest, "() "));
  // Each of these becomes a dash, with which an installer would take the name for an option.
  if (name.empty() || contains("-_.", name.substr(0, 1)) || !range) return std::nullopt;
  return Requirement{normalised_package_name(name), *range,
                     std::string(trim(after(text.substr(marker), ";")))};
}

std::optional<Requirement> Requirement::parse_whole(std::string_view text) {
  auto requirement = parse(text);
  if (!requirement) return requirement;
  const std::string_view head = before(before(text, ";"), "@");
  requirement->extra = join(words(lower(before(after(head, "["), "]")), ", "), ",");
  requirement->url = trim(after(text.substr(0, start_of_marker(text)), "@"));
  const auto is_plain = [](char c) {
    return is_word_character(c) || c == '-' || c == '.' || c == ',';
  };
  const bool is_whole = contains(head, "[") == contains(head, "]") &&
                        std::ranges::all_of(requirement->extra, is_plain);
  return is_whole ? requirement : std::nullopt;
}

std::optional<bool> marker_holds(std::string_view marker, const MarkerValues& values) {
  return trim(marker).empty() ? std::optional(true) : MarkerEvaluator(marker, values).whole();
}

std::string normalised_package_name(std::string_view name) {
  std::string normalised;
  for (const char c : lower(name)) {
    const bool separator = c == '-' || c == '_' || c == '.';
    if (!separator || !normalised.ends_with('-')) normalised += separator ? '-' : c;
  }
  return normalised;
}

std::vector<Requirement> requirements_in_metadata(std::string_view metadata) {
  std::vector<Requirement> requirements;
  for (std::string_view line : lines(before(metadata, "\n\n"))) {
    if (line.empty()) break;  // the description follows
    if (!consume(line, "Requires-Dist:")) continue;
    if (auto requirement = Requirement::parse(line))
      requirements.push_back(std::move(*requirement));
  }
  return requirements;
}

std::string name_in(const std::string& requirement) {
  return Requirement::parse(requirement).value_or(Requirement()).name;
}

}  // namespace gpuready
