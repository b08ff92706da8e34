#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace jobmeter {

// "1 run", "2 runs"
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Names for a sentence, however many there are: "n1, n2, ..., n10 and 990 more".
inline std::string first_few(std::span<const std::string> names) {
  constexpr std::size_t kMost = 10;
  if (names.size() <= kMost) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(kMost), ", "), names.size() - kMost);
}

}  // namespace jobmeter
