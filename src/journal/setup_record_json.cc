#include "base/lists.h"
#include "base/quoting.h"
#include "journal/setup_record.h"
#include "journal/stored_json.h"

namespace gpuready {
namespace {

using stored::Json;
using stored::require;
using stored::text_in;

// A setup's record is still written as 1, which every release can read.
constexpr int kFormat = 2;

Json change_json(const EntryChange& change) {
  return {{"path", percent_encoded(change.path.text())},
          {"before", stored::entry(change.before)},
          {"after", stored::entry(change.after)}};
}

Json step_json(const OutsideStep& step) {
  Strings folders;
  for (const Path& folder : step.folders) folders.push_back(folder.text());
  Json json = {{"summary", percent_encoded(step.summary)},
               {"done", step.done},
               {"folders", stored::texts(folders)}};
  if (const auto* entry = std::get_if<EntryChange>(&step.action)) {
    json.update(change_json(*entry));
    json["kind"] = "entry";
  } else if (const auto* made = std::get_if<NewEnvironment>(&step.action)) {
    json.update({{"kind", "environment"},
                 {"token", percent_encoded(made->token)},
                 {"conda", made->is_conda},
                 {"top_names", stored::texts(made->top_names)}});
  } else if (const auto* root = std::get_if<RootChange>(&step.action)) {
    json.update(
        {{"kind", "root"}, {"packages", stored::texts(root->packages)}, {"files", Json::array()}});
    for (const EntryChange& file : root->files) json["files"].push_back(change_json(file));
  } else if (const auto* rewrite = std::get_if<Rewrite>(&step.action)) {
    json.update({{"kind", "rewrite"}, {"files", Json::array()}});
    for (const EntryChange& file : rewrite->files) json["files"].push_back(change_json(file));
  }
  return json;
}

Path absolute_path(const std::string& text) {
  Path path(text, text.starts_with('/') ? PathFlavour::Posix : PathFlavour::Windows);
  require(path.is_absolute() && path.parent() != path &&
          !has(split(text, path.is_windows() ? "/\\" : "/"), "..") &&
          !contains(text, std::string(1, '\0')));
  return path;
}

EntryChange change_in(const Json& json) {
  return {absolute_path(text_in(json.at("path"))), stored::entry_in(json.at("after")),
          stored::entry_in(json.at("before"))};
}

OutsideStep step_in(const Json& json, const Path& place) {
  OutsideStep step{.summary = text_in(json.at("summary")), .done = json.at("done").get<bool>()};
  for (const std::string& folder : stored::texts_in(json.at("folders")))
    step.folders.push_back(absolute_path(folder));
  const auto kind = json.at("kind").get<std::string>();
  if (kind == "entry") {
    step.action = change_in(json);
  } else if (kind == "environment") {
    step.action = NewEnvironment{text_in(json.at("token")), json.at("conda").get<bool>(),
                                 stored::texts_in(json.at("top_names"))};
    require(!std::get<NewEnvironment>(step.action).token.empty());
  } else if (kind == "rewrite") {
    require(json.at("files").is_array());
    Rewrite rewrite;
    for (const Json& file : json.at("files"))
      require(rewrite.files.emplace_back(change_in(file)).path.is_in(place));
    step.action = std::move(rewrite);
  } else {
    require(kind == "root" && json.at("files").is_array());
    RootChange change{stored::arguments_in(json.at("packages"))};
    for (const Json& file : json.at("files")) {
      // Undo writes these as root.
      const Path& path = change.files.emplace_back(change_in(file)).path;
      require(path.is_in(Path("/etc/apt")) || path.is_in(Path("/usr/share/keyrings")));
    }
    step.action = std::move(change);
  }
  return step;
}

}  // namespace

std::string record_to_json(const SetupRecord& record) {
  Json json = {{"format", 1},
               {"environment", percent_encoded(record.environment.text())},
               {"time", percent_encoded(record.time)},
               {"first_run", record.first_run},
               {"finished", record.finished},
               {"steps", Json::array()}};
  for (const OutsideStep& step : record.steps) json["steps"].push_back(step_json(step));
  if (record.contents) json["contents"] = stored::texts(*record.contents);
  if (record.command != "setup") {
    Strings others;
    for (const Path& other : record.others) others.push_back(other.text());
    json.update({{"format", kFormat},
                 {"command", percent_encoded(record.command)},
                 {"others", stored::texts(others)}});
  }
  return json.dump(1) + "\n";
}

Result<SetupRecord> record_from_json(std::string_view text) {
  SetupRecord record;
  const auto read = stored::read_document(text, kFormat, [&](const Json& json) {
    require(json.at("first_run").is_number_integer() && json.at("steps").is_array());
    record = {0, absolute_path(text_in(json.at("environment"))), text_in(json.at("time")),
              json.at("first_run").get<int>(), json.at("finished").get<bool>()};
    for (const Json& step : json.at("steps"))
      record.steps.push_back(step_in(step, record.environment));
    if (json.contains("contents")) record.contents = stored::texts_in(json.at("contents"));
    if (json.at("format") == 1) return;
    record.command = text_in(json.at("command"));
    for (const std::string& other : stored::texts_in(json.at("others")))
      record.others.push_back(absolute_path(other));
  });
  if (!read) return failure_of(read);
  return record;
}

}  // namespace gpuready
