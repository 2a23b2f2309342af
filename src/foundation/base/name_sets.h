// Hashed sets and maps of names, which take a view without copying it. They have no fixed order, so
// they are for lookups and never for output.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace gpuready {

struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;
};

using NameSet = std::unordered_set<std::string, NameHash, std::equal_to<>>;
template <typename Value>
using NameMap = std::unordered_map<std::string, Value, NameHash, std::equal_to<>>;

}  // namespace gpuready
