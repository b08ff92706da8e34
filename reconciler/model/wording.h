#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace jobmeter {

// "1 run", "2 runs"
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// "out of memory" of "out_of_memory".
inline std::string in_words(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

// "950 MiB", "3.0 GiB"
inline std::string format_bytes(std::int64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  if (bytes < 1024) return counted(bytes, "byte");
  if (mebibytes < 1) return fmt::format("{:.0f} KiB", mebibytes * 1024);
  return mebibytes < 1024 ? fmt::format("{:.0f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

// "37%". Only none is "0%" and only all is "100%": what rounds to those is "<1%" or ">99%".
inline std::string format_share(double fraction, int decimals = 0) {
  constexpr double kErrorOfSums = 1e-12;
  const double step = std::pow(10, -decimals);
  const double percent = 100 * fraction;
  if (fraction > kErrorOfSums && percent <= step / 2)
    return fmt::format("<{:.{}f}%", step, decimals);
  if (fraction < 1 - kErrorOfSums && percent >= 100 - step / 2)
    return fmt::format(">{:.{}f}%", 100 - step, decimals);
  return fmt::format("{:.{}f}%", percent, decimals);
}

// Names for a sentence, however many there are: "n1, n2, ..., n10 and 990 more".
inline std::string first_few(std::span<const std::string> names) {
  constexpr std::size_t kMost = 10;
  if (names.size() <= kMost) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.first(kMost), ", "), names.size() - kMost);
}

}  // namespace jobmeter
