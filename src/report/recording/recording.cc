#include "report/recording/recording.h"

#include "foundation/base/format.h"
#include "foundation/base/lists.h"
#include "foundation/base/utf16.h"
#include "model/journal/stored_json.h"
#include "report/recording/aliases.h"
#include "report/recording/excerpts.h"
#include "report/recording/fields.h"
#include "report/recording/path_aliases.h"
#include "report/render/json.h"

namespace gpuready::recording {

template <typename Visit>
void each_field(DoctorRequest& it, Visit visit) {
  visit("python", it.python);
  visit("chosen_as", it.chosen_as);
  visit("target", it.target);
  visit("ignored", it.ignored);
  visit("remarks", it.remarks);
  visit("framework", it.framework);
}

namespace {

constexpr int kFormat = 3;

// Asks each question once, and keeps the answer.
QuestionAnswerer keeping(RecordedAnswers& kept, QuestionAnswerer source) {
  return [&kept, source = std::move(source)](const MachineQuestion& question) {
    const auto found = kept.find(question);
    return found != kept.end() ? found->second : (kept[question] = source(question));
  };
}

Strings outline_of(const Report& report) {
  Strings outline = {format_text("{} {}", report.gpus_listed.value_or(-1), report.certain)};
  for (const Finding& each : report.findings)
    outline.push_back(format_text("{} {}", each.code, static_cast<int>(each.severity)));
  return outline;
}

// Symbol names and bytes come from a library and are not secrets, but they look like tokens.
bool is_of_compiled_code(const MachineQuestion& question) {
  return question[0].starts_with("unmet_") || question[0] == "symbol_bytes" ||
         question[0] == "kernel_sets" || question[0] == "nvcc_kernels";
}

PrivateNameRedactor aliases_for(PrivateNameRedactor::MatchScope reach, const Machine& machine,
                                const RecordedAnswers& asked,
                                const RecordedFileContentTrimmer& excerpts) {
  PrivateNameRedactor aliases(reach, machine.is_windows());
  const auto learn = [&](const std::string& text) {
    aliases.learn_from(text);
    return text;
  };
  for (const auto& [question, answer] : asked) {
    with_texts(question, learn);
    if (!is_of_compiled_code(question)) with_texts(excerpts.of(question, answer), learn);
  }
  return aliases;
}

bool is_path(const std::string& text) { return text.find_first_of("/\\") != std::string::npos; }

PathRedactor path_aliases_for(const Machine& machine, const Frameworks& frameworks,
                              const RecordedAnswers& asked, PrivateNameRedactor& names) {
  std::string public_words;
  for (const Framework* each : frameworks) public_words += each->public_words() + "\n";
  PathRedactor paths(PublicNameAllowlist(catalog_of(frameworks), public_words),
                     machine.is_windows());
  for (const auto& [question, answer] : asked) {
    for (const std::string& word : question) {
      if (is_path(word)) paths.learn(names.hidden(word));
    }
    // The loader asks for these by name.
    for (const char* field : {"needed", "delay_needed"}) {
      if (question[0] != "binary" || !answer.contains(field)) continue;
      for (const std::string& library : answer[field].get<Strings>()) {
        if (!is_path(library)) paths.keep(library);
      }
    }
  }
  return paths;
}

struct RedactedRecording {
  DoctorRequest query;
  RecordedAnswers answers;
  Result<Report> report;
};

// The diagnosis is made again on the redacted machine, so that a replay asks just what it did.
RedactedRecording redact(const QuestionAnswerer& plain, const Frameworks& frameworks,
                         const DoctorRequest& query, const RecordedFileContentTrimmer& excerpts,
                         PrivateNameRedactor& names, PathRedactor& paths) {
  const auto hide = [&](const std::string& text) { return paths.hidden(names.hidden(text)); };
  const auto hide_name = [&](const std::string& name) {
    return paths.hidden_name(names.hidden(name));
  };
  paths.forget_aliases();
  RedactedRecording redaction{unpacked<DoctorRequest>(with_texts(packed(query), hide), {})};
  redaction.query.with_details = true;
  const auto machine = machine_answering(keeping(redaction.answers, [&](MachineQuestion question) {
    // A symbol that a private library wants may have a private name too.
    const bool is_private =
        question[0] == "unmet_symbol" && contains(after(question[1], "-packages"), "_name");
    for (std::string& word : question) word = names.revealed(paths.revealed(word));
    Json answer = excerpts.of(question, plain(question));
    if (is_private && answer.is_string()) return Json("_symbol_");
    if (is_of_compiled_code(question) && !question[0].starts_with("unmet_")) return answer;
    return question[0] == "list" ? with_texts(answer, hide_name) : with_texts(answer, hide);
  }));
  redaction.report = run_doctor(*machine, frameworks, redaction.query);
  return redaction;
}

// The redacted machine gave away no private name, so the names in its questions are gpuready's own.
bool keep_own_names(const RecordedAnswers& answers, PathRedactor& paths) {
  bool were_hidden = false;
  for (const auto& [question, answer] : answers) {
    for (const std::string& word : question)
      were_hidden = (is_path(word) && paths.keep(word)) || were_hidden;
  }
  return were_hidden;
}

// One answer to a line, and in ASCII, which every editor and shell leaves whole.
std::string as_json(const Report& report, const DoctorRequest& query,
                    const RecordedAnswers& answers) {
  Report brief = report;
  brief.details.clear();
  std::string text = output_as_json({.report = brief});
  text.erase(text.rfind("\n}"));
  text += format_text(",\n  \"format\": {},\n  \"inquiry\": {},\n  \"answers\": [", kFormat,
                      with_texts(packed(query), percent_encoded).dump());
  for (const auto& [question, answer] : answers)
    text +=
        format_text("\n{},", with_texts(Json::array({question, answer}), percent_encoded).dump());
  text.back() = '\n';
  return text + "]}\n";
}

// The findings as stored by the gpuready that made the report.
Report report_in(const Json& json) {
  Report report{.headline = json.at("summary").get<std::string>(),
                .certain = json.at("verdict") != "unknown",
                .gpus_listed = unpacked<std::optional<int>>(json.at("gpus_listed"), {}),
                .remarks = json.at("remarks").get<Strings>()};
  for (const Json& each : json.at("findings")) {
    const Json& severity = each.at("severity");
    report.findings.push_back(
        {each.at("code").get<std::string>(),
         severity == "error"     ? Severity::Error
         : severity == "warning" ? Severity::Warning
                                 : Severity::Note,
         each.at("summary").get<std::string>(), each.at("subjects").get<Strings>(),
         each.at("evidence").get<Strings>(), each.at("remedy").get<std::string>()});
    report.findings.back().framework =
        each.value("framework", Json()).is_string() ? each.at("framework").get<std::string>() : "";
    stored::require(!report.findings.back().code.starts_with("noise-"));
  }
  for (const Json& each : json.value("frameworks", Json::array())) {
    if (each.at("version").is_string())
      report.machine_facts.push_back(
          {ComparableMachineFact::Kind::Machine, each.at("name"), each.at("version")});
  }
  for (const char* name : {"framework_version", "python_version"}) {
    if (json.contains(name)) report.facts.emplace_back(name, json.at(name));
  }
  return report;
}

// Up to format 2, only the start of a package's files was read, and direct_url.json became plain
// words.
void migrate_to_format_3(MachineQuestion& question, Json& answer) {
  if (question.size() != 3 || question[0] != "read") return;
  const std::string name = Path(question[1], PathFlavour::Windows).name();
  if (!has(Strings{"METADATA", "RECORD", "direct_url.json"}, name)) return;
  question[2] = std::to_string(kLargestPackageFile);
  if (name != "direct_url.json" || !answer.is_string()) return;
  const std::string text = answer.get<std::string>();
  answer = direct_url_as_json({std::string(before(after(text, R"("url": ")"), "\"")),
                               contains(text, "archive_info"), contains(text, "editable")});
}

// Up to format 2 a report has the file lists of only those packages that were checked then. The
// others are taken to have no compiled files.
bool looks_for_gpu_packages(const MachineQuestion& question) {
  if (question[0] == "info") return question.at(1).ends_with(".abi3.so");
  return question[0] == "read" &&
         has(Strings{"RECORD", "WHEEL"}, Path(question.at(1), PathFlavour::Windows).name());
}

// Earlier reports lack these variables. To take one for unset raises no false alarm.
bool asks_for_options(const MachineQuestion& question) {
  return question[0] == "variable" &&
         std::ranges::any_of(std::array{"XLA_FLAGS", "_ALLOC_CONF", "_ALLOCATOR"},
                             [&](const char* end) { return question.at(1).ends_with(end); });
}

// Earlier reports lack the names of cuDNN's parts that are not sonames. Without them the replay
// takes the parts that its writer took.
bool asks_for_other_name_of_cudnn(const MachineQuestion& question) {
  const std::string name = question.size() == 2 ? Path(question[1]).name() : "";
  return name.starts_with("libcudnn_") && (name.ends_with(".so") || contains(name, ".so.9."));
}

ComparableMachineFacts variables_in(const RecordedAnswers& answers) {
  ComparableMachineFacts machine_facts;
  for (const auto& [question, answer] : answers) {
    if (question.size() == 2 && question[0] == "variable")
      machine_facts.push_back(
          {ComparableMachineFact::Kind::Variable, question[1],
           answer.is_string() ? format_text("\"{}\"", answer.get<std::string>()) : "not set"});
  }
  return machine_facts;
}

}  // namespace

Result<RedactedMachineReport> record(const Machine& machine, const Frameworks& frameworks,
                                     const DoctorRequest& asked_for,
                                     const UserAndHostNames& identity, const Variables& variables) {
  DoctorRequest query = asked_for;
  query.with_details = true;
  RecordedAnswers asked;
  const QuestionAnswerer plain =
      keeping(asked, [&](const MachineQuestion& question) { return answer_of(machine, question); });
  const auto truth = run_doctor(*machine_answering(plain), frameworks, query);
  if (!truth) return failure_of(truth);
  const RecordedFileContentTrimmer excerpts(asked, machine.host().path_flavour, frameworks);

  using MatchScope = PrivateNameRedactor::MatchScope;
  for (const MatchScope reach : {MatchScope::Anywhere, MatchScope::WholeNames, MatchScope::Homes}) {
    PrivateNameRedactor names = aliases_for(reach, machine, asked, excerpts);
    names.learn_identity(identity, variables);
    PathRedactor paths = path_aliases_for(machine, frameworks, asked, names);
    if (reach != MatchScope::Anywhere) paths.hide_only_in_paths();
    RedactedRecording redaction = redact(plain, frameworks, query, excerpts, names, paths);
    while (keep_own_names(redaction.answers, paths))
      redaction = redact(plain, frameworks, query, excerpts, names, paths);
    if (!redaction.report || outline_of(*redaction.report) != outline_of(*truth)) continue;
    std::string json = as_json(*redaction.report, redaction.query, redaction.answers);
    if (json.size() > kLargestReport) return step_failed("the report would be over 16 MiB");
    return RedactedMachineReport{std::move(*redaction.report), std::move(json)};
  }
  return step_failed(
      "this machine cannot be described without its private names",
      "Share the output of `gpuready doctor --verbose` instead, once you have read it.");
}

Result<Report> replay(std::string_view bytes, const Frameworks& frameworks,
                      const DoctorRequest& asked_for) {
  if (bytes.size() > kLargestReport)
    return bad_input("is over 16 MiB, which is too large for a report");
  const Result<std::string> unicode = decoded(bytes);
  if (!unicode) return failure_of(unicode);
  const std::string& text = *unicode;
  Report report;
  const auto read = stored::read_document(text, kFormat, [&](const Json& json) {
    const auto unescaped = [](const std::string& each) { return stored::text_in(each); };
    RecordedAnswers answers;
    for (Json& pair : with_texts(json.at("answers"), unescaped)) {
      auto question = pair.at(0).get<MachineQuestion>();
      if (json.at("format") < 3) migrate_to_format_3(question, pair.at(1));
      answers[question] = pair.at(1);
    }
    stored::require(answers.contains({"host"}));
    auto query = unpacked<DoctorRequest>(with_texts(json.at("inquiry"), unescaped), {});
    // Format 1 is from when there was one framework.
    if (json.at("format") == 1) query.framework = frameworks.front()->info().name;
    if (!asked_for.framework.empty()) query.framework = asked_for.framework;
    append(query.ignored, asked_for.ignored);
    query.with_details = asked_for.with_details;

    bool is_complete = true;
    const auto answered = run_doctor(*machine_answering([&](const MachineQuestion& question) {
      const auto found = answers.find(question);
      const bool is_answered = found != answers.end();
      is_complete = is_complete && (is_answered || asks_for_options(question) ||
                                    asks_for_other_name_of_cudnn(question) ||
                                    (json.at("format") < 3 && looks_for_gpu_packages(question)));
      return is_complete && is_answered ? found->second : Json();
    }),
                                     frameworks, query);
    // Treating a missing answer as "no" would raise false alarms.
    report = is_complete ? answered.value() : report_in(json);
    if (json.at("format") == 1) report.attribute_to(query.framework);
    if (is_complete && query.with_details) append(report.machine_facts, variables_in(answers));
    report.remarks.emplace_back(
        is_complete ? "This is replayed from a report."
                    : "This gpuready asks questions that the report does not answer, so all of the "
                      "above is quoted from it, and was not worked out again.");
    if (!report.parts.empty()) report.parts.back().remarks.push_back(report.remarks.back());
  });
  if (read) return report;
  if (trim(text).empty()) return bad_input("is empty");
  if (trim(text).starts_with('{') && (contains(text, "\"format\"") || !trim(text).ends_with('}')))
    return failure_of(read);
  return bad_input(
      "is not what `gpuready report` writes",
      "It takes the JSON of a plain `gpuready report`. For a log, use gpuready explain.");
}

Result<Report> read_for_comparison(std::string_view bytes, const Frameworks& frameworks) {
  Result<Report> replayed = replay(bytes, frameworks, {.with_details = true});
  if (replayed || bytes.size() > kLargestReport) return replayed;
  try {
    const Json json = Json::parse(decoded(bytes).value_or(""));
    const bool is_doctors = !json.contains("format") && !json.contains("error");
    return is_doctors ? report_in(json) : replayed;
  } catch (const std::exception&) {
    return replayed;
  }
}

}  // namespace gpuready::recording
