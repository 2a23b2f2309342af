#include "analysis/project/shell_walk.h"

#include <utility>

#include "analysis/project/cpu_requests.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

using CommandKind = ShellCommand::Kind;

constexpr int kMostCommands = 20000;
// No script can name these, so they hold the state of the shell itself.
constexpr const char* kExportsAll = "set -a";
constexpr const char* kExitsOnFailure = "set -e";
constexpr const char* kArguments = "@";

// Nullopt for any test but a comparison of two known words, or -n or -z of one.
std::optional<bool> result_of_test(Strings words) {
  const auto is_plain = [](const std::string& word) {
    return !is_computed(word) && word.find_first_of("*?[") == std::string::npos;
  };
  const std::string name = words[0];
  words.erase(words.begin());
  if (name.starts_with('[') && !words.empty()) words.pop_back();
  if (name == "case" && words.back() == "*") return true;
  if (words.empty() || !std::ranges::all_of(words, is_plain)) return std::nullopt;
  if (name == "case") return std::ranges::count(words, words[0]) > 1;
  if (words.size() == 2 && (words[0] == "-n" || words[0] == "-z"))
    return words[1].empty() == (words[0] == "-z");
  if (words.size() != 3) return std::nullopt;
  if (words[1] == "=" || words[1] == "==" || words[1] == "!=")
    return (words[0] == words[2]) == (words[1] != "!=");
  if (words[1] == "-eq") return to_int(words[0]) && to_int(words[0]) == to_int(words[2]);
  return std::nullopt;
}

// Commands that only start another, each with its options that take a value.
const std::map<std::string, Strings>& wrappers() {
  static const std::map<std::string, Strings> all = {{"command", {}},
                                                     {"exec", {"-a"}},
                                                     {"nohup", {}},
                                                     {"setsid", {}},
                                                     {"time", {"-f", "-o"}},
                                                     {"nice", {"-n"}},
                                                     {"stdbuf", {"-i", "-o", "-e"}},
                                                     {"env", {}},
                                                     {"timeout", {"-s", "-k"}},
                                                     {"taskset", {}},
                                                     {"numactl", {"-C", "-N", "-m"}}};
  return all;
}

}  // namespace

void ShellWalk::run(const ShellCommands& commands, const PlaceOfLine& place_of,
                    bool is_conditional) {
  const bool was_sure = is_sure_;
  const auto script = std::make_shared<Script>(
      Script{commands, place_of, std::vector<std::optional<bool>>(commands.size())});
  has_exited_ = run_block(script, 0, commands.size(), {is_conditional, !was_sure}) == Flow::Exit;
  is_sure_ = was_sure;
}

void ShellWalk::run_apart(const StartedCommand& command, const ShellCommands& commands,
                          const PlaceOfLine& place_of, const Path& script, bool exits_on_failure) {
  const ShellVariables outer = std::exchange(variables_, command.variables);
  const auto functions = std::exchange(functions_, {});
  const auto state = std::pair(std::exchange(is_sure_, true), std::exchange(loops_, 0));
  variables_.forget_unexported();
  if (exits_on_failure) set_exits_on_failure();
  if (depth_ > 0 && command.words.size() > 2) variables_.export_value(kArguments, "", "");
  if (!script.empty())
    variables_.export_value(std::string(kFolderOfScript), script.parent().text(), "");
  run(commands, place_of, command.is_conditional);
  variables_ = outer;
  functions_ = functions;
  std::tie(is_sure_, loops_) = state;
  has_exited_ = false;
}

// A launch script's tests depend on the user's input. Only a request for the CPU is taken to be
// absent.
std::optional<bool> ShellWalk::outcome_of(const ShellCommand& command) const {
  const Strings& written = command.words;
  const bool is_default_case = written[0] == "case" && written.back() == "*";
  if (!has(Strings{"[", "[[", "test", "case"}, written[0]) ||
      (!builds_image() && !is_default_case && std::ranges::none_of(written, names_cpu)))
    return std::nullopt;
  Strings words;
  for (const std::string& word : written) words.push_back(variables_.expanded(word, true));
  if (words.size() == (words[0] == "test" ? 3 : 4) && words[0] != "case" && words[1] == "-f")
    return is_computed(words[2]) ? std::nullopt : has_file(words[2]);
  return result_of_test(words);
}

ShellWalk::Flow ShellWalk::run_block(const std::shared_ptr<Script>& script, std::size_t first,
                                     std::size_t end, Reach reach) {
  constexpr int kDeepest = 60;
  Flow flow = Flow::Next;
  ++depth_;
  for (std::size_t index = first; index < end && flow <= Flow::MayReturn;) {
    const ShellCommand& command = script->commands[index];
    if (++commands_run_ > kMostCommands || depth_ > kDeepest) {
      unread(script->place_of(command.line), "lies deeper in the script than gpuready follows");
      break;
    }
    bool is_open = command.has_other_conditions;
    bool is_left_out = false;
    for (const auto& [test, needed] : command.tests) {
      is_open = is_open || !script->outcomes[test];
      is_left_out = is_left_out || script->outcomes[test] == !needed;
    }
    const Reach own{
        reach.is_conditional || is_open || flow == Flow::MayReturn,
        reach.is_unsure || (command.is_unsure && (!builds_image() || command.is_piped_into))};
    if (!is_left_out && command.kind == CommandKind::Simple) {
      script->outcomes[index] = outcome_of(command);
      flow = std::max(flow, run_simple(command, script->place_of(command.line), own));
    } else if (!is_left_out) {
      flow = std::max(flow, run_compound(script, index, own));
    }
    index = command.kind == CommandKind::Simple ? index + 1 : command.end;
  }
  --depth_;
  return flow;
}

ShellWalk::Flow ShellWalk::run_compound(const std::shared_ptr<Script>& script, std::size_t index,
                                        Reach reach) {
  const ShellCommand& command = script->commands[index];
  const auto run_body = [&] { return run_block(script, index + 1, command.end, reach); };
  if (command.kind == CommandKind::Function) {
    functions_[command.words[0]] = {script, index, !reach.is_conditional && !reach.is_unsure};
  } else if (command.kind == CommandKind::Subshell) {
    const ShellVariables outer = variables_;
    const auto functions = functions_;
    run_body();
    variables_ = outer;
    functions_ = functions;
  } else {
    // The second round sees what the first has changed.
    ++loops_;
    run_body();
    const Flow flow = run_body();
    --loops_;
    return flow;
  }
  return Flow::Next;
}

bool ShellWalk::exits_on_failure() const {
  return std::ranges::all_of(variables_.values_of(kExitsOnFailure),
                             [](const ShellValue& each) { return each.text.has_value(); });
}

void ShellWalk::set_exits_on_failure() {
  variables_.change(kExitsOnFailure, true, [](ShellValue& value) { value = {""}; });
}

void ShellWalk::set_options(std::span<const std::string> words, const std::string& place) {
  for (const std::string& each : words) {
    const bool is_flags = each.size() > 1 && (each[0] == '-' || each[0] == '+') && each != "--";
    const bool is_option = &each != words.data() && (&each - 1)->ends_with('o');
    if (!is_flags && !is_option) variables_.export_value(kArguments, "", place);
    for (const auto& [state, option] :
         {std::pair(kExportsAll, "allexport"), {kExitsOnFailure, "errexit"}}) {
      if (is_flags ? !contains(each, after(state, "-")) : !is_option || each != option) continue;
      const bool is_on = (is_flags ? each : *(&each - 1)).starts_with('-');
      variables_.change(state, is_sure_, [&](ShellValue& value) {
        value = {is_on ? std::optional("") : std::nullopt};
      });
    }
  }
}

void ShellWalk::assign(const std::string& name, const std::string& text, bool exports,
                       const std::string& place) {
  const ShellValues automatic = variables_.values_of(kExportsAll);
  const auto give = [&](bool is_sure, bool is_exported) {
    variables_.change(name, is_sure, [&](ShellValue& value) {
      value = {text, is_exported || value.is_exported, place};
    });
  };
  give(is_sure_, exports || automatic[0].text);
  if (automatic.size() > 1) give(false, true);
  if (automatic.size() > 1 && automatic[0].text && !exports)
    variables_.change(name, false, [](ShellValue& value) { value.is_exported = false; });
}

void ShellWalk::assign_written(const std::string& word, bool exports, const std::string& place) {
  const std::string name(trim(before(word, "="), "+"));
  const std::string written = (before(word, "=").ends_with('+') ? expansion_of(name + "-") : "") +
                              std::string(after(word, "="));
  // In a loop, a computed value may be another in each round.
  assign(name,
         loops_ > 0 && is_computed(written) ? expansion_of(name) : variables_.expanded(written),
         exports, place);
}

// ${NAME:=VALUE} sets the variable too.
void ShellWalk::assign_defaults(const Strings& written, const std::string& place) {
  for (const std::string& word : written) {
    for (const std::string& piece : words(after(word, {&kExpansion, 1}), {&kExpansion, 1})) {
      const std::string_view inside =
          before(std::string_view(piece).substr(std::min<std::size_t>(piece.size(), 1)),
                 {&kExpansionEnd, 1});
      if (inside == kOutputOfPython) unread(place, "runs a Python file for its output");
      const std::string name(trim(before(inside, "="), ":"));
      if (!contains(inside, "=") || !is_assignment(name + "=")) continue;
      assign_written(name + "=" + expansion_of(contains(piece, {&kExpansionEnd, 1}) ? inside : "?"),
                     false, place);
    }
  }
}

void ShellWalk::make_unknown(std::span<const std::string> written, const std::string& place) {
  for (const std::string& word : written) {
    for (const std::string& name : words(word, " =+-*/%<>!&|^(),;[]$")) {
      if (is_assignment(name + "=")) assign(name, expansion_of(name), false, place);
    }
  }
}

void ShellWalk::declare(std::span<const std::string> written, const std::string& place) {
  const std::string& keyword = written[0];
  const bool is_local =
      keyword == "local" || (keyword != "export" && keyword != "readonly" && !locals_.empty());
  bool exports = keyword == "export";
  for (const std::string& word : written.subspan(1)) {
    const std::string name(trim(before(word, "="), "+"));
    if (word.starts_with('-') || word.starts_with('+')) {
      exports = exports || word == "-x";
      if (!has(Strings{"-x", "-r", "-a", "-A", "-i", "-f"}, word))
        unread(place, format_text("uses {} {}", keyword, word));
    } else if (is_computed(name)) {
      unread(place, "sets variables whose names are known only at run time");
    } else if (is_assignment(word)) {
      assign_written(word, exports, place);
    } else if (is_local) {
      make_unknown({&name, 1}, place);
    } else if (exports) {
      variables_.change(name, is_sure_, [&](ShellValue& value) {
        value = {value.text, true, place};
      });
    }
    if (is_local) locals_.push_back(name);
  }
}

void ShellWalk::change_folder(const Strings& words, const std::string& place) {
  const auto current = variables_.value_of("PWD");
  const std::string to = words.size() == 2 && words[1] != "-" ? words[1] : expansion_of("?");
  const Path from(current.value_or(expansion_of("?")),
                  current && contains(*current, ":\\") ? PathFlavour::Windows : PathFlavour::Posix);
  const Path folder = from / to;
  assign("PWD",
         is_computed(folder.text()) || loops_ > 0 ? expansion_of("PWD") : folder.normal().text(),
         true, place);
}

bool ShellWalk::run_builtin(const StartedCommand& command, std::span<const std::string> written) {
  const Strings& words = command.words;
  const std::string& name = words[0];
  const std::string& place = command.place;
  const auto rest = std::span(words).subspan(1);
  if (has(Strings{"export", "declare", "typeset", "local", "readonly"}, name)) {
    declare(written[0] == name ? written : words, place);
  } else if (name == "unset") {
    if (std::ranges::any_of(rest, is_computed))
      unread(place, "unsets variables whose names are known only at run time");
    for (const std::string& each : rest)
      variables_.change(each, is_sure_, [&](ShellValue& value) { value = {.place = place}; });
  } else if (name == "set") {
    set_options(rest, place);
  } else if (name == "cd" || name == "pushd" || name == "popd") {
    change_folder(words, place);
  } else if (name == "for" || name == "select") {
    const bool is_of_arguments =
        written.size() == 2 || (written.size() == 4 && as_written(written[3]) == "${@}");
    if (is_of_arguments && !variables_.values_of(kArguments).back().text &&
        !variables_.values_of(words[1]).back().text)
      return true;
    make_unknown(rest.first(std::min<std::size_t>(rest.size(), has(rest, "((") ? 2 : 1)), place);
  } else if (has(Strings{"read", "let", "((", "mapfile", "readarray", "getopts"}, name) ||
             (name == "printf" && has(rest, "-v"))) {
    make_unknown(rest, place);
  } else if (has(Strings{"eval", "alias", "builtin", "coproc"}, name)) {
    unread(place, "uses " + name);
  } else if (name == "source" || name == ".") {
    if (!rest.empty())
      source({command.written,
              {rest.begin(), rest.end()},
              command.variables,
              place,
              command.is_conditional});
  } else {
    return has(Strings{"[", "[[", "test", "case", ":", "true", "false", "shift", "break",
                       "continue", "wait"},
               name);
  }
  return true;
}

// False where nothing is left to start.
bool ShellWalk::take_off_wrappers(StartedCommand& command) {
  Strings& words = command.words;
  const auto take = [&] { words.erase(words.begin()); };
  while (!words.empty()) {
    const auto wrapper = wrappers().find(Path(words[0]).name());
    if (wrapper == wrappers().end()) return true;
    const std::string& name = wrapper->first;
    for (take(); !words.empty() && (words[0].starts_with('-') || is_assignment(words[0])); take()) {
      const std::string word = words[0];
      if (is_assignment(word)) {
        command.variables.export_value(std::string(before(word, "=")),
                                       std::string(after(word, "=")), command.place);
      } else if (name == "env" && word == "-u" && words.size() > 1) {
        take();
        command.variables.change(words[0], true,
                                 [&](ShellValue& value) { value = {.place = command.place}; });
      } else if (name == "env" || (name == "exec" && word == "-c")) {
        unread(command.place, format_text("uses {} {}", name, word));
      } else if (name == "command" && lower(word) == "-v") {
        return false;
      } else if (has(wrapper->second, word) && words.size() > 1) {
        take();
      }
    }
    if (!words.empty() && (name == "timeout" || name == "taskset")) take();
  }
  return false;
}

ShellWalk::Flow ShellWalk::call(const Function& function, StartedCommand command, Reach reach) {
  if (!function.is_sure)
    unread(command.place, "calls a function that is defined under a condition");
  const Strings outer = std::exchange(locals_, {kArguments});
  const ShellVariables earlier = std::exchange(variables_, std::move(command.variables));
  const Strings& written = command.written.words;
  Strings given;
  for (const std::string& word :
       std::span(written.begin(), std::ranges::find_if_not(written, is_assignment)))
    given.emplace_back(before(word, "="));
  append(locals_, given);
  if (command.words.size() != 2 || as_written(command.words[1]) != "${@}")
    variables_.export_value(kArguments, "", "");
  const Flow flow = run_block(function.script, function.start + 1,
                              function.script->commands[function.start].end, reach);
  for (const std::string& name : given) {
    const auto is_as_given = [&](const ShellValue& each) { return each.place == command.place; };
    // What is left of it afterwards differs between shells.
    if (!std::ranges::all_of(variables_.values_of(name), is_as_given))
      unread(command.place, format_text("gives {} to a function that changes it", name));
  }
  for (const std::string& name : std::exchange(locals_, outer)) {
    // A `local` under a condition may not have run, so its value stays possible.
    bool is_first = name == kArguments || !reach.is_conditional;
    is_first = is_first && variables_.values_of(name).size() == 1;
    for (const ShellValue& old : earlier.values_of(name))
      variables_.change(name, std::exchange(is_first, false),
                        [&](ShellValue& value) { value = old; });
  }
  return flow == Flow::Exit ? flow : Flow::Next;
}

ShellWalk::Flow ShellWalk::run_simple(const ShellCommand& command, const std::string& place,
                                      Reach reach) {
  is_sure_ = !reach.is_conditional && !reach.is_unsure;
  assign_defaults(command.words, place);
  const auto program = std::ranges::find_if_not(command.words, is_assignment);
  if (program == command.words.end()) {
    for (const std::string& word : command.words) assign_written(word, false, place);
    return Flow::Next;
  }
  StartedCommand started{command, variables_.expanded(Strings(program, command.words.end())),
                         variables_, place, reach.is_conditional};
  for (const std::string& word : std::span(command.words.begin(), program)) {
    const bool adds = before(word, "=").ends_with('+');
    started.variables.export_value(
        std::string(trim(before(word, "="), "+")),
        adds ? expansion_of("?") : started.variables.expanded(after(word, "=")), place);
  }
  const bool replaces_shell = *program == "exec";
  if (!take_off_wrappers(started)) return Flow::Next;
  const std::string name = started.words[0];
  if (const auto function = functions_.find(name);
      function != functions_.end() && *program != "command")
    return call(Function(function->second),  // a copy, since it may redefine itself
                std::move(started), reach);
  if (name == "return") return is_sure_ ? Flow::Return : Flow::MayReturn;
  const bool ends_shell = is_sure_ && (name == "exit" || replaces_shell);
  if (name != "exit" && !run_builtin(started, {program, command.words.end()})) start(started);
  return std::exchange(has_exited_, false) || ends_shell ? Flow::Exit : Flow::Next;
}

}  // namespace gpuready
