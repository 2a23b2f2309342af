#include "analysis/project/cpu_requests.h"

#include "foundation/base/lists.h"

namespace gpuready {
namespace {

bool has_word(PythonTokens tokens, std::string_view word) {
  return std::ranges::any_of(tokens, [&](const PythonToken& each) { return each.is(word); });
}

bool token_names_cpu(const PythonToken& token) {
  return token.text.size() < 40 && names_cpu(token.text);
}

// True if the condition holds only on a request for the CPU, and false if it fails only then.
std::optional<bool> asks_for_cpu(PythonTokens condition) {
  static const Strings kInputs = words("argv args opt opts options FLAGS flags");
  const auto is_other = [](const PythonToken& each) {
    static const Strings kOthers = words("and or is < > <= >= False None");
    return each.kind <= PythonToken::Kind::Sign && has(kOthers, each.text);
  };
  if (std::ranges::any_of(condition, is_other)) return std::nullopt;
  const bool is_negated = has_word(condition, "not") != has_word(condition, "!=");
  if (has_word(condition, "cuda") && has_word(condition, "is_available") &&
      !has_word(condition, "=="))
    return is_negated;
  const bool reads_input = std::ranges::any_of(condition, [](const PythonToken& each) {
    return each.kind == PythonToken::Kind::Name && has(kInputs, each.text);
  });
  if (!reads_input) return std::nullopt;
  const PythonToken* word = first_where(condition, token_names_cpu);
  const bool compares = has_word(condition, "==") || has_word(condition, "!=");
  if (word == nullptr || (compares && word->kind == PythonToken::Kind::Name)) return std::nullopt;
  return !is_negated;
}

bool makes_cpu_the_default(PythonTokens statement) {
  const auto defines = [](const PythonToken& each) {
    return each.text == "add_argument" || each.text == "set_defaults" ||
           each.text.starts_with("DEFINE_");
  };
  const bool assigns = statement.size() == 5 && statement[1].is(".") && statement[3].is("=");
  if (!assigns && std::ranges::none_of(statement, defines)) return false;
  const auto is_value = [&](const PythonToken& each) {
    return each.text == "cpu" && each.kind == PythonToken::Kind::Text &&
           &each - statement.data() > 3 &&
           ((&each - 1)->is("=") || ((&each - 1)->is(",") && !has_word(statement, "choices")));
  };
  return std::ranges::any_of(statement, is_value) ||
         ((has_word(statement, "True") || has(statement, "store_false", &PythonToken::text)) &&
          std::ranges::any_of(statement, token_names_cpu));
}

}  // namespace

bool names_cpu(std::string_view word) {
  static const Strings kJoined = words("nocuda nogpu disablecuda disablegpu cpuonly");
  const Strings parts = words(lower(word), " -_=.:*'\"\x01\x02");
  const std::string joined = join(parts, "");
  return has(parts, "cpu") || std::ranges::any_of(kJoined, [&](const std::string& each) {
           return contains(joined, each);
         });
}

void CpuRequestTracker::take(PythonTokens statement, const PythonStatementContext& reach) {
  if (request_depth_ && reach.depth <= *request_depth_) request_depth_.reset();
  is_inside_ = request_depth_.has_value();
  if (is_inside_) return;
  const bool follows_opposite = has(opposite_depths_, reach.depth);
  std::erase_if(opposite_depths_, [&](int depth) { return depth >= reach.depth; });
  if (follows_opposite && (statement[0].is("else") || statement[0].is("elif"))) {
    request_depth_ = reach.depth;
    opposite_depths_.push_back(reach.depth);
  } else if (statement[0].is("if") || statement[0].is("elif")) {
    const auto asks = asks_for_cpu(statement.subspan(1));
    if (asks == true) request_depth_ = reach.depth;
    if (asks == false) opposite_depths_.push_back(reach.depth);
  } else {
    cpu_is_default_ = cpu_is_default_ || makes_cpu_the_default(statement);
  }
}

}  // namespace gpuready
