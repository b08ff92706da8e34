#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace jobmeter {

using Names = std::span<const char* const>;

// An enumeration that is stored or shown by name specialises this with its names, in order.
template <typename Enum>
inline constexpr Names kNames;

template <typename Enum>
concept Named = !kNames<Enum>.empty();

template <Named Enum>
const char* name_of(Enum value) {
  return kNames<Enum>[static_cast<std::size_t>(value)];
}

template <Named Enum>
Enum value_named(std::string_view name) {
  const auto found = std::find(kNames<Enum>.begin(), kNames<Enum>.end(), name);
  if (found == kNames<Enum>.end()) throw std::runtime_error("unknown value: " + std::string(name));
  return static_cast<Enum>(found - kNames<Enum>.begin());
}

}  // namespace jobmeter
