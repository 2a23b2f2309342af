// What a program reads. docs/json.md is the contract.
#pragma once

#include "base/result.h"
#include "findings/check.h"
#include "findings/listing.h"
#include "journal/run.h"
#include "platform/process.h"

namespace gpuready {

// All that a command has to say. Each part that is set becomes fields of the one JSON object.
struct Answer {
  std::optional<Report> report;
  std::optional<Steps> steps;
  std::optional<std::vector<Run>> history;
  std::optional<VariableChanges> variables;
  std::optional<Listing> listing;
  Checks checks;
  Strings requirements;
  Strings notes;
  std::optional<Error> error;
};

std::string answer_as_json(const Answer& answer);

}  // namespace gpuready
