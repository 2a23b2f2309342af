#include "analysis/project/script_facts.h"

#include <nlohmann/json.hpp>

#include <utility>

#include "analysis/project/cpu_requests.h"
#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/base/name_sets.h"
#include "foundation/formats/python_source.h"

namespace gpuready {
namespace {

using Kind = GpuRelevantStatement::Kind;
using Token = PythonToken::Kind;

// Takes "a.b.c" from the front.
std::string take_dotted(PythonTokens& tokens) {
  std::string name;
  while (!tokens.empty() &&
         (tokens[0].is(".") || (tokens[0].kind == Token::Name && !tokens[0].is("import") &&
                                (name.empty() || name.ends_with('.'))))) {
    name += tokens[0].text;
    tokens = tokens.subspan(1);
  }
  return name;
}

// "cuda:1", "/gpu:1" and "/device:GPU:1".
std::optional<int> device_number(std::string_view text) {
  if (text.size() < 5 || text.size() > 15 || !is_digit(text.back())) return std::nullopt;
  const std::size_t colon = std::min(text.rfind(':'), text.size() - 1);
  return has(Strings{"cuda", "/gpu", "gpu", "/device:gpu"}, lower(text.substr(0, colon)))
             ? to_int(text.substr(colon + 1))
             : std::nullopt;
}

// The words that keep a part of a statement from running at once.
struct ControlWords {
  bool branches = false;
  bool chooses = false;
  bool defers = false;
};

ControlWords control_words_in(PythonTokens statement) {
  ControlWords words;
  for (const PythonToken& each : statement) {
    const bool tests = each.is("if") || each.is("or") || each.is("and");
    words.defers = words.defers || each.is("lambda");
    words.chooses = words.chooses || tests || each.is("elif");
    words.branches = words.branches || tests || words.defers || each.is("for");
  }
  return words;
}

class PythonScriptFactReader {
 public:
  explicit PythonScriptFactReader(const Catalog& catalog) : catalog_(catalog) {}

  void read(PythonTokens tokens, const PythonStatementContext& reach) {
    reach_ = reach;
    statement_ = tokens;
    control_.reset();
    requests_.take(tokens, reach);
    if (tokens[0].is("import") || tokens[0].is("from")) return read_import(tokens);
    if (tokens[0].is("def") && tokens.size() > 1 && !defined_.emplace(tokens[1].text).second)
      unordered_.emplace(tokens[1].text);
    if (tokens[0].is("def")) note_shadowing(tokens);
    if (tokens[0].kind >= Token::Text || tokens[0].is("def"))
      return;  // a docstring, or a signature
    note_assignment(tokens);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const PythonToken& token = tokens[index];
      const bool is_member = index > 0 && tokens[index - 1].is(".");
      if (token.kind >= Token::Text || token.text.starts_with("CUDA_")) note_mention(token.text);
      if (token.kind == Token::Text) {
        read_text(index);
      } else if (token.kind == Token::Name && is_member) {
        read_method(tokens.subspan(index));
      } else if (token.kind == Token::Name) {
        read_name(tokens.subspan(index));
      }
    }
    note_shadowing(tokens);
    rebind(tokens);
    note_end(tokens);
  }

  // A function may call one that is defined further down.
  void find_functions(std::string_view source) {
    constexpr std::string_view kStart = "\ndef ";
    for (std::string_view rest = source.starts_with("def ") ? source.substr(4)
                                                            : after(source, kStart);
         !rest.empty(); rest = after(rest, kStart))
      functions_.emplace(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
  }

  GpuRelevantStatements finish() && {
    for (const auto& [index, name] : by_constant_) {
      if (const auto found = constants_.find(name); found != constants_.end())
        facts_[index].value = found->second;
    }
    for (GpuRelevantStatement& fact : facts_) {
      fact.is_on_cpu_request = fact.is_on_cpu_request && !requests_.cpu_is_default();
      if (unordered_.contains(fact.function)) fact.is_conditional = fact.is_deferred = true;
    }
    return std::move(facts_);
  }

  GpuRelevantStatements& facts() { return facts_; }

 private:
  GpuRelevantStatement& add(Kind kind, std::string name, int line) {
    if (!control_) control_ = control_words_in(statement_);
    return facts_.emplace_back(GpuRelevantStatement{
        .kind = kind,
        .name = std::move(name),
        .line = line,
        .is_conditional = reach_.is_conditional || control_->branches ||
                          (ended_ == reach_.function && (kind != Kind::Import || !ended_->empty())),
        .is_tried = reach_.is_tried,
        .is_guarded = reach_.is_guarded || control_->chooses,
        .needs_main = reach_.needs_main,
        .is_deferred = reach_.is_deferred || control_->defers,
        .is_on_cpu_request = requests_.is_inside(),
        .function = std::string(reach_.function)});
  }

  const std::string* meaning_of(std::string_view alias) const {
    const auto found = aliases_.find(alias);
    return found == aliases_.end() ? nullptr : &found->second;
  }

  // A name that stands for different things on different paths means nothing from then on.
  void give_meaning(std::string_view alias, const std::string& meaning) {
    const std::string* earlier = meaning_of(alias);
    if (earlier != nullptr && *earlier == meaning) return;
    const bool is_ambiguous = (earlier != nullptr || ambiguous_.contains(alias)) &&
                              (reach_.is_guarded || !reach_.function.empty());
    if (is_ambiguous) ambiguous_.emplace(alias);
    if (is_ambiguous && earlier != nullptr && *earlier == "os.environ")
      add_unread("gives another meaning to a name for os.environ");
    if (earlier != nullptr) aliases_.erase(std::string(alias));
    if (!is_ambiguous && is_watched_module(catalog_, before(meaning, ".")))
      aliases_.emplace(alias, meaning);
  }

  void bind(std::string_view alias, const std::string& meaning, int line) {
    give_meaning(alias, meaning);
    if (!is_listed(catalog_, "standard", before(meaning, "."))) imported_.emplace(alias);
    if (name_row(catalog_, meaning) != nullptr) add(Kind::Name, meaning, line);
  }

  // A module's name that stands alone is nearly always being bound: as a target, or as a parameter.
  void note_shadowing(PythonTokens tokens) {
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      if (tokens[index].kind != Token::Name) continue;
      const bool stands_alone = (index == 0 || !tokens[index - 1].is(".")) &&
                                (index + 1 == tokens.size() || !tokens[index + 1].is("."));
      if (stands_alone && meaning_of(tokens[index].text) != nullptr)
        shadowed_.emplace(tokens[index].text);
    }
  }

  // Such as "env = os.environ".
  void rebind(PythonTokens tokens) {
    if (tokens.size() < 3 || !tokens[1].is("=")) return;
    PythonTokens value = tokens.subspan(2);
    const std::string* start = meaning_of(value[0].text);
    const std::string written = start == nullptr ? "" : take_dotted(value);
    if (start != nullptr && value.empty() && !written.empty()) {
      give_meaning(tokens[0].text, *start + written.substr(tokens[2].text.size()));
    } else if (reach_.function.empty() && !reach_.is_deferred && !reach_.is_guarded) {
      give_meaning(tokens[0].text, "");
    }
  }

  // After a `return`, or an exit that may follow the training, the rest may not run.
  void note_end(PythonTokens tokens) {
    if (reach_.is_deferred || requests_.is_inside()) return;
    if (std::ranges::any_of(tokens, [](const PythonToken& each) { return each.is("yield"); }))
      unordered_.emplace(reach_.function);
    const std::string_view name = tokens[tokens.size() > 2 && tokens[1].is(".") ? 2 : 0].text;
    const bool exits = has(std::array<std::string_view, 4>{"exit", "_exit", "quit", "raise"}, name);
    const bool follows_call = !facts_.empty() && facts_.back().is_conditional &&
                              (facts_.back().kind == Kind::Call || facts_.back().kind == Kind::Use);
    if (tokens[0].is("return") || (exits && (follows_call || !reach_.is_conditional)))
      ended_ = reach_.function;
  }

  void add_unread(std::string what) { add(Kind::Unread, std::move(what), statement_[0].line); }

  void read_import(PythonTokens tokens) {
    const int line = tokens[0].line;
    const bool is_from = tokens[0].is("from");
    tokens = tokens.subspan(1);
    const std::string source = is_from ? take_dotted(tokens) : "";
    Strings members;
    while (!tokens.empty()) {
      const std::string name = take_dotted(tokens);
      if (name.empty()) {
        tokens = tokens.subspan(1);
        continue;
      }
      const bool is_renamed = tokens.size() > 1 && tokens[0].is("as");
      const std::string alias(is_renamed ? tokens[1].text : before(name, "."));
      if (is_renamed) tokens = tokens.subspan(2);
      if (is_from) members.push_back(name);
      if (!is_from) add(Kind::Import, name, line);
      if (!is_from && !is_renamed && name_row(catalog_, name) != nullptr)
        add(Kind::Name, name, line);
      bind(alias, is_from ? format_text("{}.{}", source, name) : is_renamed ? name : alias, line);
    }
    if (is_from) add(Kind::Import, source, line).members = std::move(members);
  }

  // A name that is assigned only once, to a literal, is treated as a constant.
  void note_assignment(PythonTokens tokens) {
    const auto ends_targets = [](const PythonToken& each) {
      return each.kind == Token::Sign &&
             (each.text.ends_with('=') || each.is("(") || each.is("[") || each.is("."));
    };
    const auto end = std::ranges::find_if(tokens, ends_targets);
    const bool is_loop = tokens[0].is("for");
    if (!is_loop && (end == tokens.end() || !end->text.ends_with('=') || end->is("=="))) return;
    const bool is_plain = !is_loop && !reach_.is_conditional && !reach_.is_tried &&
                          reach_.function.empty() && tokens[1].is("=");
    for (const PythonToken& target : std::span(tokens.begin(), end)) {
      if (target.is("in")) break;
      if (target.kind != Token::Name || (!reach_.function.empty() && !has_globals_)) continue;
      const auto [known, is_new] = constants_.try_emplace(std::string(target.text));
      known->second = is_new && is_plain ? literal_in(tokens.subspan(2)) : std::nullopt;
    }
  }

  void add_setting(Kind kind, const std::optional<std::string>& name, PythonTokens value,
                   int line) {
    if (!name && kind != Kind::Option)
      add_unread("sets a variable whose name is known only at run time");
    if (!name || variable_row(catalog_, *name) == nullptr) return;
    understood_line_ = statement_[0].line;
    add(kind, *name, line).value = literal_in(value);
    if (value.size() == 4 && value[0].is("str")) value = value.subspan(2, 1);
    if (value.size() == 1 && value[0].kind == Token::Name && reach_.function.empty() &&
        !reach_.is_deferred)
      by_constant_.emplace_back(facts_.size() - 1, value[0].text);
  }

  void read_update(const std::vector<PythonTokens>& arguments, int line) {
    for (const PythonTokens argument : arguments) {
      if (argument.size() > 2 && argument[1].is("=")) {
        add_setting(Kind::Set, std::string(argument[0].text), argument.subspan(2), line);
        continue;
      }
      for (const PythonTokens pair :
           argument[0].is("{") ? items_in_brackets(argument) : std::vector{argument}) {
        const bool is_pair = pair.size() > 2 && pair[1].is(":");
        add_setting(Kind::Set, is_pair ? literal_in(pair.first(1)) : std::nullopt,
                    pair.subspan(is_pair ? 2 : 0), pair[0].line);
      }
    }
  }

  // `rest` follows the dotted name.
  void read_environment(const std::string& name, PythonTokens rest, int line) {
    const std::vector<PythonTokens> arguments = items_in_brackets(rest);
    const auto variable = arguments.empty() ? std::nullopt : literal_in(arguments[0]);
    const PythonTokens second = arguments.size() > 1 ? arguments[1] : PythonTokens();
    const PythonTokens then =
        arguments.empty() ? rest
                          : rest.subspan(std::min<std::size_t>(
                                arguments.back().data() - rest.data() + arguments.back().size() + 1,
                                rest.size()));
    const bool is_assigned =
        then.size() > 1 && (then[0].is("=") || then[0].is("+=") || then[0].is("|="));
    if (name == "os.environ" && is_assigned) {
      add_setting(Kind::Set, variable, then[0].is("=") ? then.subspan(1) : PythonTokens(), line);
    } else if (name == "os.putenv" || name == "os.environ.setdefault" ||
               name == "os.environ.__setitem__") {
      add_setting(name == "os.environ.setdefault" ? Kind::SetDefault : Kind::Set, variable, second,
                  line);
    } else if (name == "os.environ.pop" || name == "os.unsetenv" ||
               (name == "os.environ" && statement_[0].is("del"))) {
      add_setting(Kind::Unset, variable, {}, line);
    } else if (name == "os.environ.update") {
      read_update(arguments, line);
    } else if (name == "os.environ.clear" || name.starts_with("os.environb") ||
               name.starts_with("os.exec")) {
      add_unread("uses " + name);
    } else if (name == "os.getenv" || name == "os.environ.get" ||
               (name == "os.environ" && variable)) {
      understood_line_ = statement_[0].line;
    }
  }

  // Once for each name, and not at all after the file has assigned it.
  void note_attribute(const std::string& name, bool is_assigned, int line) {
    if (!contains(name, ".") || name.ends_with('.') || attributes_.contains(name)) return;
    if (is_assigned || !reach_.is_guarded) attributes_.insert(name);
    if (!is_assigned && !reach_.is_guarded) add(Kind::Attribute, name, line);
  }

  void note_use(PythonTokens tokens) {
    const PythonToken first = tokens[0];
    const std::string name = take_dotted(tokens);
    if (tokens.empty() || !tokens[0].is("(") || statement_[0].is("@")) return;
    if (name.ends_with("app.run") && tokens.size() > 1 && tokens[1].is(")"))
      add(Kind::Call, "main", first.line);
    const bool repeats = !facts_.empty() && facts_.back().kind == Kind::Use &&
                         facts_.back().function == reach_.function &&
                         facts_.back().is_conditional == reach_.is_conditional &&
                         !facts_.back().is_deferred;
    if (!repeats && !reach_.is_deferred) add(Kind::Use, {}, first.line);
  }

  // Command-line libraries call the main() that they are given. Any other function that is handed
  // on may be called at any time.
  void note_call(const PythonToken& name, bool is_called) {
    GpuRelevantStatement& call = add(Kind::Call, std::string(name.text), name.line);
    call.is_conditional = call.is_conditional || reach_.is_tried;
    if (!is_called && !name.is("main")) call.is_conditional = call.is_deferred = true;
  }

  void read_name(PythonTokens tokens) {
    const PythonToken* start = tokens.data();
    const PythonToken first = tokens[0];
    const std::string* alias = meaning_of(first.text);
    const bool is_called = tokens.size() > 1 && tokens[1].is("(");
    if (first.is("global")) has_globals_ = true;
    if (is_called && (first.is("exec") || first.is("load_dotenv")))
      add_unread(first.is("exec") ? "runs code that is not in the file" : "calls load_dotenv");
    if (imported_.contains(first.text)) note_use(tokens);
    if (alias == nullptr) {
      if (functions_.contains(first.text)) note_call(first, is_called);
      return;
    }
    const std::string name = *alias + take_dotted(tokens).substr(first.text.size());
    if (!name.starts_with("os.") && contains(name, ".") && !tokens.empty() && tokens[0].is("=") &&
        &statement_[0] == start) {
      add(Kind::Patch, name, first.line);
      return note_attribute(name, true, first.line);
    }
    if (name.starts_with("os.")) return read_environment(name, tokens, first.line);
    if (!shadowed_.contains(first.text))
      note_attribute(name, !tokens.empty() && tokens[0].is("="), first.line);
    const CatalogRow* row = name_row(catalog_, name);
    if (row == nullptr) return;
    const std::vector<PythonTokens> arguments = items_in_brackets(tokens);
    const auto argument = [&](std::size_t index) {
      return index < arguments.size() ? arguments[index] : PythonTokens();
    };
    if (row->flag("sets_option")) {
      add_setting(Kind::Option, upper(literal_in(argument(0)).value_or("")), argument(1),
                  first.line);
    } else if (row->flag("names_device")) {
      if (const auto number = to_int(literal_in(argument(0)).value_or("")))
        add(Kind::Device, format_text("{}({})", name, *number), first.line).value =
            std::to_string(*number);
    } else if (!row->flag("hides_gpus") || (argument(0).size() == 2 && argument(0)[0].is("[") &&
                                            upper(literal_in(argument(1)).value_or("")) == "GPU")) {
      add(Kind::Name, name, first.line);
    }
  }

  void read_method(PythonTokens tokens) {
    if (tokens[0].is("load_dotenv")) add_unread("calls load_dotenv");
    if (tokens.size() > 3 && tokens[2].kind == Token::Number && tokens[0].is("cuda") &&
        tokens[1].is("(") && tokens[3].is(")"))
      add(Kind::Device, format_text(".cuda({})", tokens[2].text), tokens[0].line).value =
          tokens[2].text;
  }

  // Such as a copy of os.environ, or the command line of a child process.
  void note_mention(std::string_view text) {
    constexpr std::string_view kName = "CUDA_VISIBLE_DEVICES";
    if (text.size() < kName.size() || understood_line_ == statement_[0].line ||
        !contains(text, kName))
      return;
    const bool only_tells = std::ranges::any_of(statement_, [](const PythonToken& each) {
      return has(std::array<std::string_view, 8>{"print", "help", "raise", "assert", "info",
                                                 "warning", "warn", "in"},
                 each.text);
    });
    if (!only_tells && (text == kName || after(text, kName).starts_with('=')))
      add_unread(format_text("names {} in a way that is not followed", kName));
  }

  // Outside a call that takes a device, "cuda:1" may be only a default or a message.
  void read_text(std::size_t index) {
    const auto number = device_number(statement_[index].text);
    if (!number) return;
    const bool is_taken = index >= 2 &&
                          (statement_[index - 1].is("(") || statement_[index - 1].is("=")) &&
                          (statement_[index - 2].is("to") || statement_[index - 2].is("device") ||
                           statement_[index - 2].is("set_device"));
    GpuRelevantStatement& fact =
        add(Kind::Device, std::string(statement_[index].text), statement_[index].line);
    fact.value = std::to_string(*number);
    fact.is_conditional = fact.is_conditional || !is_taken;
  }

  const Catalog& catalog_;
  PythonStatementContext reach_;
  PythonTokens statement_;
  std::optional<ControlWords> control_;  // found once, as one statement can hold thousands of facts
  NameMap<std::string> aliases_;
  NameSet shadowed_;  // aliases that may also be variables
  NameSet functions_;
  NameSet defined_;
  NameSet ambiguous_;
  NameSet unordered_;  // generators, and functions that are defined twice
  NameSet imported_;   // from outside Python's own library
  CpuRequestTracker requests_;
  std::optional<std::string> ended_;  // the function that may have returned; "" for the module
  int understood_line_ = 0;
  bool has_globals_ = false;
  NameSet attributes_;
  NameMap<std::optional<std::string>> constants_;
  std::vector<std::pair<std::size_t, std::string>>
      by_constant_;  // facts whose value may be a constant
  GpuRelevantStatements facts_;
};

void read_into(PythonScriptFactReader& reader, std::string_view source) {
  reader.find_functions(source);
  for_each_statement(source, [&](PythonTokens tokens, const PythonStatementContext& reach) {
    reader.read(tokens, reach);
  });
}

// Turns IPython's %env into Python, and drops its other % and ! lines.
std::string as_python(std::string_view line) {
  std::string_view rest = trim(line);
  if (!rest.starts_with('%') && !rest.starts_with('!')) return std::string(line);
  if (rest.starts_with("%run ") || rest.starts_with("%dotenv")) return "exec()";
  // A shell's `export` ends with its line, but it does count for a script that the line starts.
  if (rest.starts_with('!') && contains(rest, "CUDA_VISIBLE_DEVICES=") && contains(rest, ".py"))
    return "run('CUDA_VISIBLE_DEVICES=')";
  if (!consume(rest, "%env ") && !consume(rest, "%set_env ")) return {};
  const std::size_t end = std::min(rest.find_first_of("= "), rest.size());
  const std::string_view value = trim(rest.substr(end), "= ");
  if (end == rest.size()) return {};
  return format_text("import os; os.environ['{}'] = {}", rest.substr(0, end),
                     value.find_first_of("${'") == std::string_view::npos
                         ? format_text("'{}'", value)
                         : "computed()");
}

}  // namespace

GpuRelevantStatements statements_of_python(const Catalog& catalog, std::string_view source) {
  PythonScriptFactReader reader(catalog);
  read_into(reader, source);
  return std::move(reader).finish();
}

namespace {

// Maps a cell's lines to lines of the .ipynb file, as an editor shows it. It reads the text once.
class NotebookLineMapper {
 public:
  explicit NotebookLineMapper(std::string_view text) : rest_(text) {}

  // Goes on to the next cell's "source". Its outputs and metadata may have such a key too.
  void next_cell() {
    constexpr int kDepthOfCells = 3;
    while (!rest_.empty()) {
      const char c = rest_[0];
      if (c == '"') {
        if (take_string() == "source" && depth_ == kDepthOfCells &&
            trim(rest_.substr(0, 8)).starts_with(':'))
          break;
        continue;
      }
      line_ += c == '\n' ? 1 : 0;
      depth_ += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
      rest_.remove_prefix(1);
    }
    pieces_.clear();
    bool is_list = false;
    while (!rest_.empty() && rest_[0] != ']' && (is_list || pieces_.empty())) {
      if (rest_[0] == '"') {
        pieces_.push_back(line_);
        take_string();
        continue;
      }
      line_ += rest_[0] == '\n' ? 1 : 0;
      if (rest_[0] == '[' && !std::exchange(is_list, true)) ++depth_;
      rest_.remove_prefix(1);
    }
  }

  // Jupyter writes each line of a cell's source as one piece of a list.
  int line_of(int line_in_cell) const {
    return pieces_.empty() ? line_
                           : pieces_[std::clamp<std::size_t>(line_in_cell, 1, pieces_.size()) - 1];
  }

 private:
  std::string_view take_string() {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    const std::string_view content = rest_.substr(1, end - 1);
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    return content;
  }

  std::string_view rest_;
  int depth_ = 0;
  int line_ = 1;
  std::vector<int> pieces_;  // the line of each
};

}  // namespace

Result<GpuRelevantStatements> statements_of_notebook(const Catalog& catalog,
                                                     const std::string& text) {
  const auto notebook = nlohmann::json::parse(text, nullptr, false);
  if (!notebook.is_object() || !notebook.contains("cells") || !notebook["cells"].is_array())
    return bad_input("is not a notebook in the current Jupyter format");
  PythonScriptFactReader reader(catalog);
  int number = 0;
  NotebookLineMapper places(text);
  for (const auto& cell : notebook["cells"]) {
    ++number;
    if (cell.is_object() && cell.contains("source")) places.next_cell();
    if (!cell.is_object() || cell.value("cell_type", nlohmann::json()) != "code") continue;
    std::string source;
    for (const auto& piece : cell.value("source", nlohmann::json()))
      source += piece.is_string() ? piece.get<std::string>() : "";
    if (source.starts_with("%%") && !source.starts_with("%%time") &&
        !source.starts_with("%%capture"))
      continue;
    const std::vector<std::string_view> written = lines(source);
    std::string python;
    for (const std::string_view line : written) python += as_python(line) + "\n";
    const std::size_t first = reader.facts().size();
    read_into(reader, python);
    for (GpuRelevantStatement& fact : std::span(reader.facts()).subspan(first)) {
      fact.cell = format_text("cell {}, line {}", number, fact.line);
      fact.line = places.line_of(fact.line);
    }
  }
  return std::move(reader).finish();
}

}  // namespace gpuready
