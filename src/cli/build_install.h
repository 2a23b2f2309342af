// `build --install`.
#pragma once

#include "cli/console.h"
#include "source_build/survey.h"

namespace gpuready {

// The Python to install into. Refuses now what would be refused after the build.
Result<Python> check_install(const Options& options, const Machine& machine,
                             const BuildRequest& request, const BuildSurvey& survey);

// Installs the wheel, and puts the steps and doctor's report into the answer.
Result<> install_wheel(const Options& options, Console& console, const Path& wheel, Answer& answer);

}  // namespace gpuready
