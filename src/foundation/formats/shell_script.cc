#include "foundation/formats/shell_script.h"

#include <span>
#include <utility>

#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/formats/shell_words.h"

namespace gpuready {
namespace {

using CommandKind = ShellCommand::Kind;

bool is_test(const ShellCommand& command) {
  // A grep that writes a file is there for its output.
  const bool writes_file = !command.output.empty() && !command.output.starts_with("/dev/");
  return !command.words.empty() && !writes_file &&
         has(Strings{"[", "[[", "test", "((", "command", "which", "grep"}, command.words[0]);
}

bool hardly_fails(const ShellCommand& command) {
  static const Strings kNames = words("export unset set cd source . echo mkdir true :");
  return !command.words.empty() &&
         (has(kNames, command.words[0]) || std::ranges::all_of(command.words, is_assignment));
}

class ShellScriptParser {
 public:
  explicit ShellScriptParser(std::string_view text) : tokens_(shell_tokens(text)), rest_(tokens_) {}

  ShellCommands run() && {
    while (!rest_.empty()) {
      read_list({});
      if (!rest_.empty()) skip();
    }
    return std::move(commands_);
  }

 private:
  // When the commands at some place run.
  struct Reach {
    int depth = 0;
    bool is_conditional = false;
    bool is_unsure = false;
    bool has_other_conditions = false;
    std::vector<std::pair<std::size_t, bool>> tests;

    Reach branch() const { return {depth, true, is_unsure, true, tests}; }
    // If there is no such test, the condition is not that simple.
    Reach branch_on(const std::optional<std::size_t>& test, bool outcome) const {
      constexpr std::size_t kMostTests = 32;
      if (!test || tests.size() == kMostTests) return branch();
      Reach inside{depth, true, is_unsure, has_other_conditions, tests};
      inside.tests.emplace_back(*test, outcome);
      return inside;
    }
  };

  void skip() { rest_ = rest_.subspan(1); }
  bool is_at(std::string_view text) const {
    return !rest_.empty() && rest_[0].kind <= ShellToken::Kind::Operator && !rest_[0].is_quoted &&
           rest_[0].text == text;
  }
  bool take(std::string_view text) { return is_at(text) && (skip(), true); }
  void skip_line_ends() {
    while (take("\n")) continue;
  }

  bool ends_list() const {
    static const Strings kEnds = words("then elif else fi do done esac } ) ;; ;& ;;&");
    return rest_.empty() ||
           std::ranges::any_of(kEnds, [&](const auto& each) { return is_at(each); });
  }

  // Returns its command, if it is a single one.
  std::optional<std::size_t> read_list(const Reach& reach) {
    const std::size_t start = commands_.size();
    const bool is_negated = is_at("!");
    std::size_t unfollowed = start;
    while (!ends_list()) {
      if (take("\n") || take(";") || take("&")) continue;
      const std::size_t first = commands_.size();
      for (; unfollowed < first; ++unfollowed) commands_[unfollowed].is_followed = true;
      read_chain(reach);
      if (is_at("&")) make_unsure(first);
    }
    return commands_.size() == start + 1 && !is_negated ? std::optional(start) : std::nullopt;
  }

  void read_chain(const Reach& outer) {
    Reach reach = outer;
    bool follows_or = false;
    bool has_test = false;
    std::size_t unguarded = commands_.size();  // the first command that no || follows yet
    for (const std::size_t start = commands_.size();; skip_line_ends()) {
      const std::size_t first = commands_.size();
      const bool is_negated = take("!");
      read_pipeline(reach);
      const bool is_one = commands_.size() == first + 1;
      const bool tests = is_one && is_test(commands_.back());
      has_test = has_test || tests || is_negated;
      const auto test = tests && !is_negated ? std::optional(first) : std::nullopt;
      for (ShellCommand& each : std::span(commands_).subspan(first))
        each.is_fallback = each.is_fallback || follows_or;
      if (take("&&")) {
        // After `a || b`, it runs if either succeeds.
        if (std::exchange(follows_or, false)) {
          // Where b hardly fails, as in `a || true`, it always runs.
          const bool always_runs = is_one && hardly_fails(commands_.back());
          reach = !always_runs && has_test ? outer.branch() : outer;
          reach.is_unsure = reach.is_unsure || !always_runs;
          has_test = has_test && !always_runs;
        } else if (tests || is_negated) {
          reach = reach.branch_on(test, true);
        } else if (!is_one || !hardly_fails(commands_.back())) {
          reach.is_unsure = true;
        }
      } else if (take("||")) {
        const bool exits = exits_next();
        for (; unguarded < commands_.size(); ++unguarded) {
          commands_[unguarded].failure_is_caught |= !exits;
          commands_[unguarded].may_fail = !exits && unguarded >= first;
        }
        reach = outer.branch_on(first == start ? test : std::nullopt, false);
        follows_or = true;
      } else {
        return;
      }
    }
  }

  // "|| exit 1" and "|| { echo failed; exit 1; }"
  bool exits_next() const {
    int depth = 0;
    for (const ShellToken& token : rest_.first(std::min<std::size_t>(rest_.size(), 50))) {
      if (token.text == "exit" || token.text == "false") return true;
      depth += token.text == "(" || token.text == "{"   ? 1
               : token.text == ")" || token.text == "}" ? -1
                                                        : 0;
      if (depth <= 0) return false;
    }
    return false;
  }

  void make_unsure(std::size_t first) {
    for (ShellCommand& each : std::span(commands_).subspan(first)) each.is_unsure = true;
  }

  void read_pipeline(const Reach& reach) {
    const std::size_t first = commands_.size();
    read_command(reach);
    const std::size_t second = commands_.size();
    bool is_pipe = false;
    while (take("|") || take("|&")) {
      is_pipe = true;
      skip_line_ends();
      read_command(reach);
    }
    if (is_pipe) make_unsure(first);
    for (std::size_t index = first; is_pipe && index < second; ++index)
      commands_[index].failure_is_caught = true;
    for (ShellCommand& each : std::span(commands_).subspan(second)) each.is_piped_into = true;
  }

  std::size_t add(CommandKind kind, Strings words, int line, const Reach& reach) {
    commands_.push_back({.kind = kind,
                         .words = std::move(words),
                         .line = line,
                         .is_conditional = reach.is_conditional,
                         .is_unsure = reach.is_unsure,
                         .tests = reach.tests,
                         .has_other_conditions = reach.has_other_conditions});
    return commands_.size() - 1;
  }

  void read_command(Reach reach) {
    constexpr int kDeepest = 50;
    if (ends_list()) return;
    const int line = rest_[0].line;
    const auto block = [&](CommandKind kind, Strings words, const auto& read_body) {
      const std::size_t start = add(kind, std::move(words), line, reach);
      read_body();
      commands_[start].end = commands_.size();
    };
    if (++reach.depth > kDeepest) {
      add(CommandKind::Simple, {"eval"}, line, reach);
      rest_ = {};
    } else if (take("if")) {
      read_if(reach);
    } else if (take("case")) {
      read_case(reach);
    } else if (is_at("for") || is_at("select") || is_at("while") || is_at("until")) {
      block(CommandKind::Loop, {}, [&] { read_loop(reach.branch()); });
    } else if (take("{")) {
      read_list(reach);
      take("}");
    } else if (take("(")) {
      block(CommandKind::Subshell, {}, [&] { read_list(reach); });
      take(")");
    } else if (const auto name = take_function_head()) {
      block(CommandKind::Function, {*name}, [&] { read_command({.depth = reach.depth}); });
    } else {
      return read_simple(reach);
    }
    // The output of a whole block reaches its file as it would through tee.
    for (; !rest_.empty() && rest_[0].kind > ShellToken::Kind::Operator; skip()) {
      if (has(Strings{">", ">>"}, rest_[0].redirection) && !rest_[0].text.starts_with("/dev/"))
        add(CommandKind::Simple, {"tee", rest_[0].text}, line, reach);
    }
  }

  std::optional<std::string> take_function_head() {
    const bool has_keyword = rest_.size() > 1 && take("function");
    const bool has_brackets = rest_.size() > 2 && rest_[1].is("(") && rest_[2].is(")");
    if (!has_keyword && !has_brackets) return std::nullopt;
    std::string name = rest_[0].text;
    rest_ = rest_.subspan(has_brackets ? 3 : 1);
    skip_line_ends();
    return name;
  }

  void read_simple(const Reach& reach) {
    ShellCommand& command = commands_[add(CommandKind::Simple, {}, rest_[0].line, reach)];
    if (rest_[0].kind == ShellToken::Kind::Operator) skip();
    for (; !rest_.empty() && rest_[0].kind != ShellToken::Kind::Operator; skip()) {
      const ShellToken& token = rest_[0];
      if (token.kind == ShellToken::Kind::Word) command.words.push_back(token.text);
      if (token.kind == ShellToken::Kind::Redirection) command.redirections.push_back(token.text);
      if (token.redirection == ">" || token.redirection == ">>") {
        command.output = token.text;
        command.appends = token.redirection == ">>";
      }
      if (token.kind == ShellToken::Kind::HereDocument) command.here_document += token.text;
    }
    if (command.words.empty()) commands_.pop_back();
  }

  void read_if(Reach reach) {
    do {
      const auto test = read_list(reach.branch());
      take("then");
      read_list(reach.branch_on(test, true));
      reach = reach.branch_on(test, false);
    } while (take("elif"));
    if (take("else")) read_list(reach);
    take("fi");
  }

  void read_case(Reach reach) {
    const std::string subject = rest_.empty() ? "" : rest_[0].text;
    while (!rest_.empty() && !take("in")) skip();
    const Reach outer = reach;
    bool may_fall_through = false;
    for (skip_line_ends(); !rest_.empty() && !take("esac"); skip_line_ends()) {
      const int line = rest_[0].line;
      Strings head = {"case", subject};
      for (; !rest_.empty() && !take(")"); skip()) {
        if (rest_[0].kind == ShellToken::Kind::Word) head.push_back(rest_[0].text);
      }
      const std::size_t test = add(CommandKind::Simple, head, line, reach);
      read_list(may_fall_through ? outer.branch() : reach.branch_on(test, true));
      reach = reach.branch_on(test, false);
      may_fall_through = take(";&") || take(";;&") || may_fall_through;
      take(";;");
    }
  }

  // The head of a `for` stays a command, since it sets a variable.
  void read_loop(const Reach& reach) {
    if (take("while") || take("until")) {
      read_list(reach);
    } else {
      read_simple(reach);
      while (take("\n") || take(";")) continue;
    }
    take("do");
    read_list(reach);
    take("done");
  }

  std::vector<ShellToken> tokens_;
  std::span<const ShellToken> rest_;
  ShellCommands commands_;
};

}  // namespace

std::string expansion_of(std::string_view name) {
  return format_text("{}\"{}{}", kExpansion, name, kExpansionEnd);
}

std::string as_written(std::string_view word) {
  std::string text;
  for (std::size_t at = 0; at < word.size(); ++at) {
    if (word[at] == kExpansion) {
      text += "${";
      ++at;
    } else {
      text += word[at] == kExpansionEnd ? '}' : word[at];
    }
  }
  return replace_all(text, "${?}", "$(...)");
}

bool is_assignment(std::string_view word) {
  std::string_view name = before(word, "=");
  if (name == word) return false;
  if (name.ends_with('+')) name.remove_suffix(1);
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_character);
}

ShellCommands parse_shell_script(std::string_view text) { return ShellScriptParser(text).run(); }

ShellCommands parse_windows_script(std::string_view text) {
  ShellCommands commands;
  int number = 0;
  int open_blocks = 0;
  bool is_in_comment = false;
  bool may_have_jumped = false;
  for (const std::string_view raw : lines(text)) {
    ++number;
    const std::string_view line = trim(raw, " \t@");
    const std::string folded = lower(line);
    const bool is_comment = is_in_comment || folded.starts_with("<#") || folded.starts_with('#') ||
                            folded.starts_with("rem ") || folded.starts_with("::");
    is_in_comment = (is_in_comment || folded.starts_with("<#")) && !folded.ends_with("#>");
    if (is_comment || line.empty()) continue;
    ShellCommand& command = commands.emplace_back(ShellCommand{
        .line = number,
        .is_conditional = open_blocks > 0 || may_have_jumped || folded.starts_with("if ")});
    command.has_other_conditions = command.is_conditional;
    may_have_jumped = may_have_jumped || contains(folded, "goto ") || contains(folded, "call :");
    for (const char c : line)
      open_blocks += c == '(' || c == '{' ? 1 : c == ')' || c == '}' ? -1 : 0;
    open_blocks = std::max(open_blocks, 0);
    const bool is_one_command = !contains(line, "&") && !contains(trim(line, "; "), "; ");
    if (is_one_command && (folded.starts_with("set ") || folded.starts_with("$env:"))) {
      std::string_view setting = trim(line.substr(line[0] == '$' ? 5 : 4), " \"");
      const bool is_asked = setting.starts_with('/');
      if (is_asked) setting = trim(after(setting, " "), " \"");
      const std::string name = upper(trim(before(setting, "="), " +"));
      const std::string_view value = trim(before(after(setting, "="), " #"), " \"';");
      const bool is_known = !is_asked && value.find_first_of("%$!") == std::string_view::npos;
      command.words = {"export", name + "=" + (is_known ? std::string(value) : expansion_of("?"))};
      if (value.empty() && !is_asked) command.words = {"unset", name};
    } else {
      for (const std::string& word : words(line))
        command.words.push_back(
            replace_all(replace_all(trim(word, "\"'"), "\\", "/"), "%~dp0", ""));
      if (!command.words.empty() && has(Strings{"call", "&"}, lower(command.words[0])))
        command.words.erase(command.words.begin());
    }
    if (command.words.empty()) commands.pop_back();
  }
  return commands;
}

}  // namespace gpuready
