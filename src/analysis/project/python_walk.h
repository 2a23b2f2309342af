// Follows a Python program through the project's own modules.
#pragma once

#include <set>

#include "analysis/project/program.h"
#include "analysis/project/script_facts.h"
#include "foundation/base/name_sets.h"

namespace gpuready {

class UserScriptStaticAnalyzer {
 public:
  UserScriptStaticAnalyzer(const ProjectFileReader& tree, UserScriptAnalysis& program)
      : tree_(tree), program_(program) {}

  // Parses the files in parallel, which makes the walk through a large project faster.
  void read_ahead(const Paths& files);
  // Follows the file as the main program. Unless `is_certain`, its effects count only as possible.
  Result<> run(const Path& file, bool is_certain);
  // The next file is another process, which has imported nothing yet.
  void start_afresh();

  // Sets a variable, as a line of a script does. Nullopt for a value that is not known.
  void set(const std::string& name, const std::optional<std::string>& value,
           const std::string& place, bool is_certain);
  void unset(const std::string& name, const std::string& place, bool is_certain);
  // The files that run when the module is imported. Empty unless it is the project's own.
  Paths files_of(std::string_view module, const Paths& folders) const;
  // The same for an import statement in `file`.
  Paths files_imported_by(const Path& file, const GpuRelevantStatement& import,
                          const Paths& folders) const;
  Result<GpuRelevantStatements> facts_of(const Path& file) const;

 private:
  struct PythonFileAnalysisState {
    Path file;
    bool is_main = false;
    bool order_matters = false;
    NameMap<std::vector<const GpuRelevantStatement*>> by_function;
    NameSet called;
    Strings running;
  };

  // Like set(), for a call that has the variable's effect and also works after the import.
  void set_option(const std::string& name, const std::optional<std::string>& value,
                  const std::string& place, bool is_certain);
  void set_default(const GpuRelevantStatement& fact, const std::string& place, bool is_certain);
  void change(PossibleSetting setting);
  std::optional<std::string> value_of(const std::string& name) const;
  bool is_patched(std::string_view name) const;
  Result<> visit(const Path& file, bool is_certain, bool is_main);
  void run_facts(PythonFileAnalysisState& visit, const std::string& function, bool is_certain);
  void apply(const PythonFileAnalysisState& visit, const GpuRelevantStatement& fact,
             bool is_certain);
  void follow(const PythonFileAnalysisState& visit, const GpuRelevantStatement& import,
              bool is_certain, const std::string& place);

  const ProjectFileReader& tree_;
  UserScriptAnalysis& program_;
  Paths import_folders_;
  std::map<std::string, bool> visited_;                // and whether that was certain
  std::set<std::pair<std::string, bool>> attributes_;  // that were noted, and whether as certain
  NameSet foreign_;                                    // modules that are not the project's
  mutable std::map<std::string, GpuRelevantStatements> parsed_;
  NameSet patched_;                 // names that the program gives a module itself
  bool may_have_used_gpu_ = false;  // from then on, the driver may ignore a variable
  bool is_out_of_order_ = false;    // it is not known when the current line runs
  int calls_ = 0;
  int depth_ = 0;
  Paths postponed_;  // files that were nested too deeply to visit at once
};

}  // namespace gpuready
