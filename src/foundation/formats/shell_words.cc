#include "foundation/formats/shell_words.h"

#include <utility>

#include "foundation/base/lists.h"
#include "foundation/formats/shell_script.h"

namespace gpuready {
namespace {

using TokenKind = ShellToken::Kind;

bool is_one_of(char c, std::string_view set) { return contains(set, {&c, 1}); }

// What stands for the output of a command. Only the usual ways to name a folder are known.
std::string name_for_output(std::string_view command) {
  std::string bare;
  for (const char c : command) {
    if (!is_one_of(c, " \"{}")) bare += c;
  }
  bare = replace_all(replace_all(bare, "BASH_SOURCE[0]", "0"), "BASH_SOURCE", "0");
  if (bare == "pwd") return "PWD";
  if (has(Strings{"dirname$0", "cd$(dirname$0)&&pwd", "cd$(dirname$0);pwd", "cd`dirname$0`;pwd",
                  "dirname$(realpath$0)", "dirname$(readlink-f$0)"},
          bare))
    return std::string(kFolderOfScript);
  return contains(command, ".py") ? std::string(kOutputOfPython) : "?";
}

class ShellLexer {
 public:
  explicit ShellLexer(std::string_view text) : text_(replace_all(text, "\r\n", "\n")) {
    std::erase_if(text_, [](char c) { return c == kExpansion || c == kExpansionEnd || c == '\0'; });
  }

  std::vector<ShellToken> run() && {
    while (at_ < text_.size()) step();
    return std::move(tokens_);
  }

 private:
  static constexpr int kDeepest = 16;

  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  char take() {
    const char c = peek();
    at_ = std::min(at_ + 1, text_.size());
    line_ += c == '\n' ? 1 : 0;
    return c;
  }

  void step() {
    const char c = peek();
    if (c == ' ' || c == '\t') {
      take();
    } else if (c == '\\' && peek(1) == '\n') {
      take();
      take();
    } else if (c == '#') {
      while (at_ < text_.size() && peek() != '\n') take();
    } else if (c == '(' && peek(1) == '(') {
      tokens_.push_back({TokenKind::Word, "((", line_});
      tokens_.push_back({TokenKind::Word, in_brackets(), line_, true});
    } else if (starts_redirection()) {
      read_redirection();
    } else if (is_one_of(c, "\n;&|()") && !(is_in_test_ && c != '\n' && c != ';')) {
      read_operator();
    } else {
      const ShellToken& word = tokens_.emplace_back(read_word());
      if (!word.is_quoted && (word.text == "[[" || word.text == "]]"))
        is_in_test_ = word.text == "[[";
    }
  }

  void read_operator() {
    ShellToken token{TokenKind::Operator, {}, line_};
    const char c = take();
    token.text = c;
    if (is_one_of(c, ";&|") && peek() == c) token.text += take();
    if ((c == ';' || token.text == "|") && peek() == '&') token.text += take();
    tokens_.push_back(token);
    is_in_test_ = false;
    if (c == '\n') read_here_documents();
  }

  bool starts_redirection() const {
    const std::size_t sign = is_digit(peek()) || peek() == '&' ? 1 : 0;
    return !is_in_test_ && is_one_of(peek(sign), "<>") && peek(sign + 1) != '(';
  }

  void read_redirection() {
    const int line = line_;
    std::string sign(1, take());
    while (is_one_of(peek(), "<>&|") || (sign == "<<" && peek() == '-')) sign += take();
    while (peek() == ' ' || peek() == '\t') take();
    const bool is_document = sign == "<<" || sign == "<<-";
    if (is_document) awaited_.push_back(tokens_.size());
    const bool has_word = !is_one_of(peek(), "\n;&|)");
    tokens_.push_back({is_document ? TokenKind::HereDocument : TokenKind::Redirection,
                       has_word ? read_word().text : "", line, false, sign});
  }

  void read_here_documents() {
    for (const std::size_t index : std::exchange(awaited_, {})) {
      const std::string last = std::exchange(tokens_[index].text, {});
      while (at_ < text_.size()) {
        std::string line;
        for (char c = take(); c != '\n' && c != '\0'; c = take()) line += c;
        if (trim(line) == last) break;
        tokens_[index].text += line + "\n";
      }
    }
  }

  // From an opening bracket to the one that closes it.
  std::string in_brackets() {
    const std::size_t start = at_;
    int depth = 0;
    do {
      const char c = take();
      if (c == '\\') take();
      if (c == '\'' && text_.find('\'', at_) < text_.find('\n', at_)) {
        while (take() != '\'') continue;
      }
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    } while (depth > 0 && at_ < text_.size());
    return text_.substr(start + 1, at_ - start - (depth == 0 ? 2 : 1));
  }

  ShellToken read_word() {
    ShellToken word{TokenKind::Word, {}, line_};
    while (at_ < text_.size()) {
      const char c = peek();
      const bool starts_value = word.text.ends_with('=') && is_assignment(word.text);
      if ((c == '(' && starts_value) || (is_one_of(c, "<>") && peek(1) == '(')) {
        if (c != '(') take();
        word.text += expansion_of(
            name_for_output(in_brackets()) == kOutputOfPython && c != '(' ? kOutputOfPython : "?");
      } else if (c == '~' && (word.text.empty() || starts_value || word.text.ends_with(':')) &&
                 !word.is_quoted && !is_word_character(peek(1))) {
        take();
        word.text += expansion_of("HOME");
      } else if (is_one_of(c, is_in_test_ ? " \t\n;" : " \t\n;&|()<>")) {
        break;
      } else {
        word.is_quoted = word.is_quoted || is_one_of(c, "\\'\"");
        read_piece(word.text, 0);
      }
    }
    if (word.text.empty() && !word.is_quoted) take();
    return word;
  }

  void read_piece(std::string& text, int depth) {
    const char c = take();
    if (c == '\\') {
      if (const char next = take(); next != '\n' && next != '\0') text += next;
    } else if (c == '\'') {
      for (char inside = take(); inside != '\'' && inside != '\0'; inside = take()) text += inside;
    } else if (c == '"') {
      read_double_quoted(text, depth);
    } else if (c == '$' || c == '`') {
      read_expansion(c, ' ', text, depth);
    } else {
      text += c;
    }
  }

  void read_double_quoted(std::string& text, int depth) {
    for (char c = take(); c != '"' && c != '\0'; c = take()) {
      if (c == '$' || c == '`') {
        read_expansion(c, '"', text, depth);
      } else if (c == '\\' && is_one_of(peek(), "$`\"\\\n")) {
        if (const char next = take(); next != '\n') text += next;
      } else {
        text += c;
      }
    }
  }

  void read_expansion(char mark, char quote, std::string& text, int depth) {
    std::string inside;
    if (mark == '`') {
      for (char c = take(); c != '`' && c != '\0'; c = take()) inside += c;
      inside = name_for_output(inside);
    } else if (peek() == '(') {
      inside = name_for_output(in_brackets());
    } else if (peek() == '{' && depth < kDeepest) {
      for (take(); at_ < text_.size() && peek() != '}';) read_piece(inside, depth + 1);
      take();
    } else if (is_digit(peek()) || is_one_of(peek(), "@*#?$!-")) {
      inside = take();
    } else if (peek() == '\'' && quote == ' ' && depth < kDeepest) {
      read_piece(inside, depth + 1);
      inside = "?";
    } else {
      while (is_word_character(peek())) inside += take();
    }
    text += inside.empty() ? "$" : std::string{kExpansion, quote} + inside + kExpansionEnd;
  }

  std::string text_;
  std::size_t at_ = 0;
  int line_ = 1;
  bool is_in_test_ = false;           // between [[ and ]], where operators are words
  std::vector<std::size_t> awaited_;  // here-documents whose bodies start on the next line
  std::vector<ShellToken> tokens_;
};

}  // namespace

std::vector<ShellToken> shell_tokens(std::string_view text) { return ShellLexer(text).run(); }

}  // namespace gpuready
