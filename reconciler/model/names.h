#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace jobmeter {

// The value of an enumeration whose names, in order, are `names`.
template <typename Enum>
Enum value_named(std::span<const char* const> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::invalid_argument("unknown name: " + std::string(name));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace jobmeter
