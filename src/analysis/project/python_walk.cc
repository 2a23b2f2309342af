#include "analysis/project/python_walk.h"

#include <deque>
#include <future>
#include <utility>

#include "analysis/project/project_tables.h"
#include "foundation/base/format.h"
#include "foundation/base/lists.h"

namespace gpuready {
namespace {

using Kind = GpuRelevantStatement::Kind;

}  // namespace

void UserScriptStaticAnalyzer::start_afresh() {
  visited_.clear();
  attributes_.clear();
  foreign_.clear();
  patched_.clear();
  may_have_used_gpu_ = false;
}

Result<> UserScriptStaticAnalyzer::run(const Path& file, bool is_certain) {
  Paths import_folders = {file.parent()};
  for (const Path& each : {tree_.root(), tree_.root() / "src"}) add_once(import_folders, each);
  calls_ = 0;
  if (import_folders != import_folders_) foreign_.clear();
  import_folders_ = import_folders;
  Result<> visited = visit(file, is_certain, true);
  while (!postponed_.empty()) {
    const Path next = postponed_.back();
    postponed_.pop_back();
    static_cast<void>(visit(next, false, false));
  }
  return visited;
}

std::optional<std::string> UserScriptStaticAnalyzer::value_of(const std::string& name) const {
  const auto found = program_.variables.find(name);
  return found != program_.variables.end() ? found->second : tree_.machine().variable(name);
}

void UserScriptStaticAnalyzer::set(const std::string& name, const std::optional<std::string>& value,
                                   const std::string& place, bool is_certain) {
  const CatalogRow* row = variable_row(tree_.catalog(), name);
  const ScriptImportOrSetting* reader =
      row == nullptr ? nullptr : program_.import_of(row->text("read_by"));
  if (is_certain && reader != nullptr && reader->is_certain && value != value_of(name)) {
    note(program_.late_settings, {name, place, true, value});
  } else {
    set_option(name, value, place, is_certain && (reader == nullptr || value == value_of(name)));
  }
}

void UserScriptStaticAnalyzer::set_option(const std::string& name,
                                          const std::optional<std::string>& value,
                                          const std::string& place, bool is_certain) {
  change({{name, place, is_certain, value}});
}

void UserScriptStaticAnalyzer::unset(const std::string& name, const std::string& place,
                                     bool is_certain) {
  change({{name, place, is_certain}, true});
}

void UserScriptStaticAnalyzer::change(PossibleSetting setting) {
  const std::string name = setting.name;
  const CatalogRow* row = variable_row(tree_.catalog(), name);
  const bool is_in_time =
      !may_have_used_gpu_ || row == nullptr || !row->flag("is_read_at_first_use");
  setting.may_come_later = is_out_of_order_;
  if (!setting.is_certain || !is_in_time) return program_.note_possible(std::move(setting));
  std::erase_if(program_.possible_settings, [&](const PossibleSetting& each) {
    return each.name == name && !each.may_come_later;
  });
  program_.variables[name] = setting.value;
  program_.set_in.erase(name);
  if (setting.value) program_.set_in[name] = setting.place;
  if (!setting.value && !setting.unsets) program_.note_possible(std::move(setting));
}

void UserScriptStaticAnalyzer::set_default(const GpuRelevantStatement& fact,
                                           const std::string& place, bool is_certain) {
  const auto is_open = [&](const PossibleSetting& each) { return each.name == fact.name; };
  if (std::ranges::any_of(program_.possible_settings, is_open) || is_out_of_order_)
    return set(fact.name, fact.value, place, false);
  if (!value_of(fact.name)) set(fact.name, fact.value, place, is_certain);
}

Paths UserScriptStaticAnalyzer::files_of(std::string_view module, const Paths& folders) const {
  const Machine& machine = tree_.machine();
  for (Path folder : folders) {
    Paths files;
    for (const std::string& part : words(module, ".")) {
      const Path package = folder / part;
      const bool is_folder = machine.is_folder(package);
      if (is_folder && machine.is_file(package / "__init__.py")) {
        files.push_back(package / "__init__.py");
      } else if (machine.is_file(folder / (part + ".py"))) {
        files.push_back(folder / (part + ".py"));
        break;
      } else if (!is_folder) {
        break;
      }
      folder = package;
    }
    if (!files.empty()) return files;
  }
  return {};
}

void UserScriptStaticAnalyzer::read_ahead(const Paths& files) {
  constexpr std::size_t kBatchBytes = std::size_t{1} << 20U;
  using Facts = std::map<std::string, GpuRelevantStatements>;
  std::deque<std::future<Facts>> parsing;
  const auto wait_until = [&](std::size_t left) {
    for (; parsing.size() > left; parsing.pop_front()) parsed_.merge(parsing.front().get());
  };
  std::map<std::string, std::string> texts;
  std::size_t bytes = 0;
  for (const Path& file : platform::has_room_for_threads() ? files : Paths()) {
    auto text = ProjectFileReader::kind_of(file) == ProjectFileReader::Kind::Python
                    ? tree_.text_of(file)
                    : bad_input("");
    if (text) bytes += (texts[file.normal().text()] = std::move(*text)).size();
    if (bytes < kBatchBytes) continue;
    bytes = 0;
    wait_until(2);
    parsing.push_back(std::async([this, batch = std::exchange(texts, {})] {
      Facts facts;
      for (const auto& [name, source] : batch)
        facts[name] = statements_of_python(tree_.catalog(), source);
      return facts;
    }));
  }
  for (const auto& [name, source] : texts)
    parsed_[name] = statements_of_python(tree_.catalog(), source);
  wait_until(0);
}

Result<GpuRelevantStatements> UserScriptStaticAnalyzer::facts_of(const Path& file) const {
  if (const auto ready = parsed_.find(file.normal().text()); ready != parsed_.end())
    return ready->second;
  return tree_.text_of(file).and_then(
      [&](const std::string& text) -> Result<GpuRelevantStatements> {
        if (ProjectFileReader::kind_of(file) != ProjectFileReader::Kind::Notebook)
          return parsed_[file.normal().text()] = statements_of_python(tree_.catalog(), text);
        return statements_of_notebook(tree_.catalog(), text).map_error([&](const Error& error) {
          return Error{.message = format_text("{} {}", tree_.show(file), error.message)};
        });
      });
}

Result<> UserScriptStaticAnalyzer::visit(const Path& file, bool is_certain, bool is_main) {
  constexpr int kDeepest = 100;
  const std::string key = file.normal().text();
  if (const auto known = visited_.find(key);
      known != visited_.end() && (known->second || !is_certain))
    return {};
  if (depth_ == kDeepest) return postponed_.push_back(file), Result<>();
  visited_[key] = is_certain;
  const auto facts = facts_of(file);
  if (!facts) {
    constexpr std::size_t kMostRemarks = 3;
    if (program_.remarks.size() < kMostRemarks)
      add_once(program_.remarks, format_text("{}, so it was left out.", facts.error().message));
    return failure_of(facts);
  }
  ++depth_;
  PythonFileAnalysisState visit{file, is_main};
  for (const GpuRelevantStatement& fact : *facts) {
    visit.order_matters = visit.order_matters || fact.changes_variable();
    visit.by_function[fact.function].push_back(&fact);
  }
  run_facts(visit, "", is_certain);
  const bool was_out_of_order = std::exchange(is_out_of_order_, true);
  // Another module may call any function again.
  if (!is_main) visit.called.clear();
  for (const GpuRelevantStatement& fact : *facts) {
    if (!fact.function.empty() && !visit.called.contains(fact.function))
      run_facts(visit, fact.function, false);
  }
  is_out_of_order_ = was_out_of_order;
  --depth_;
  return {};
}

void UserScriptStaticAnalyzer::run_facts(PythonFileAnalysisState& visit,
                                         const std::string& function, bool is_certain) {
  constexpr int kMostCalls = 2000;
  constexpr std::size_t kDeepest = 50;
  visit.called.insert(function);
  visit.running.push_back(function);
  for (const GpuRelevantStatement* each : visit.by_function[function]) {
    const GpuRelevantStatement& fact = *each;
    if (fact.needs_main && !visit.is_main) continue;
    const bool runs = is_certain && !fact.is_conditional;
    const bool was_out_of_order =
        std::exchange(is_out_of_order_, is_out_of_order_ || fact.is_deferred);
    if (fact.kind != Kind::Call) {
      apply(visit, fact, runs);
    } else if (fact.is_on_cpu_request) {
      visit.called.insert(fact.name);
    } else if (has(visit.running, fact.name) ||
               (!visit.order_matters && !runs && visit.called.contains(fact.name))) {
      // Nothing new would come of it.
    } else if (++calls_ <= kMostCalls && visit.running.size() < kDeepest) {
      run_facts(visit, fact.name, runs);
    } else if (visit.order_matters) {
      program_.note_unread(tree_.show(visit.file), "has more calls than gpuready follows", false);
    }
    is_out_of_order_ = was_out_of_order;
  }
  visit.running.pop_back();
}

// The name itself, or one that it lies in.
bool UserScriptStaticAnalyzer::is_patched(std::string_view name) const {
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos;
       dot = name.find('.', dot + 1)) {
    if (patched_.contains(name.substr(0, dot))) return true;
  }
  return patched_.contains(name);
}

void UserScriptStaticAnalyzer::apply(const PythonFileAnalysisState& visit,
                                     const GpuRelevantStatement& fact, bool is_certain) {
  if (fact.kind == Kind::Use) {
    may_have_used_gpu_ =
        may_have_used_gpu_ || (!is_out_of_order_ && program_.imports_framework(tree_.catalog()));
    return;
  }
  if (fact.kind == Kind::Patch) return static_cast<void>(patched_.insert(fact.name));
  if (fact.is_on_cpu_request && fact.kind != Kind::Import) return;
  if (fact.kind != Kind::Import && is_patched(fact.name)) return;
  if (fact.kind == Kind::Import && !is_certain && foreign_.contains(fact.name)) return;
  if (fact.kind == Kind::Attribute &&
      (fact.is_guarded || !attributes_.emplace(fact.name, is_certain).second))
    return;
  const std::string place = tree_.place(visit.file, fact.line) +
                            (fact.cell.empty() ? "" : format_text(" ({})", fact.cell));
  const bool must_work = is_certain && !fact.is_tried;
  switch (fact.kind) {
    case Kind::Import: return follow(visit, fact, must_work, place);
    case Kind::SetDefault: return set_default(fact, place, must_work);
    case Kind::Set: return set(fact.name, fact.value, place, must_work);
    case Kind::Option: return set_option(fact.name, fact.value, place, must_work);
    case Kind::Unset: return unset(fact.name, place, must_work);
    case Kind::Unread: return program_.note_unread(place, fact.name, false);
    case Kind::Device: return note(program_.devices, {fact.name, place, must_work, fact.value});
    case Kind::Attribute: return program_.attributes.push_back({fact.name, place, must_work});
    default: return note(program_.names, {fact.name, place, must_work});
  }
}

Paths UserScriptStaticAnalyzer::files_imported_by(const Path& file,
                                                  const GpuRelevantStatement& import,
                                                  const Paths& folders) const {
  std::string_view module = import.name;
  const bool is_relative = consume(module, ".");
  Path base = file.parent();
  while (consume(module, ".")) base = base.parent();
  const Paths& searched = is_relative ? Paths{base} : folders;
  Paths files = files_of(module, searched);
  const bool may_hold_modules = files.empty() || files.back().name() == "__init__.py";
  for (const std::string& member : may_hold_modules ? import.members : Strings())
    append(files, files_of(format_text("{}.{}", module, member), searched));
  return files;
}

void UserScriptStaticAnalyzer::follow(const PythonFileAnalysisState& visit,
                                      const GpuRelevantStatement& import, bool is_certain,
                                      const std::string& place) {
  const std::string& module = import.name;
  const Paths files = files_imported_by(visit.file, import, import_folders_);
  for (const Path& file : files) static_cast<void>(this->visit(file, is_certain, false));
  if (!files.empty() || module.starts_with('.')) return;
  foreign_.insert(import.name);
  note(program_.imports, {std::string(before(module, ".")), place, is_certain});
  if (const auto also = listed_value(tree_.catalog(), "implied", module))
    note(program_.imports, {*also, place, is_certain});
}

}  // namespace gpuready
