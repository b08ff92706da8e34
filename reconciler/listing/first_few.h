#pragma once

#include <fmt/format.h>

#include <span>
#include <string>

namespace jobmeter {

// Names for a sentence, however many there are: "n1, n2, ..., n10 and 990 more".
inline std::string first_few(std::span<const std::string> names) {
  constexpr std::size_t kMost = 10;
  if (names.size() <= kMost) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(kMost), ", "), names.size() - kMost);
}

}  // namespace jobmeter
