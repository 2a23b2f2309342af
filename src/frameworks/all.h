// The one list of frameworks.
#pragma once

#include <map>

#include "commands/commands.h"

namespace gpuready {

// Where nothing says which is meant, it is the first.
const Frameworks& all_frameworks();
// The commands that only one of them has, by name.
std::map<std::string, CommandFunction> commands_of_frameworks();

}  // namespace gpuready
