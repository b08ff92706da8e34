#pragma once

// When a busy CPU counts as slow. Nodes and the reconciler judge by the same rules.

#include <algorithm>
#include <cstdint>
#include <optional>

namespace jobmeter {

// No governor goes below the minimum. Only the hardware does, to protect itself.
inline bool is_below_minimum(std::int64_t mhz, std::optional<std::int64_t> min_mhz) {
  return min_mhz && static_cast<double>(mhz) < 0.9 * static_cast<double>(*min_mhz);
}

// The base frequency, unless the site has set a lower limit. Turbo is never expected.
inline std::optional<std::int64_t> expected_mhz(std::optional<std::int64_t> base_mhz,
                                                std::optional<std::int64_t> limit_mhz) {
  return base_mhz && limit_mhz ? std::min(base_mhz, limit_mhz) : base_mhz;
}

// Leaves room for wide vector code, which runs well below the base frequency.
inline bool is_far_below(std::int64_t mhz, std::optional<std::int64_t> expected) {
  return expected && static_cast<double>(mhz) < 0.6 * static_cast<double>(*expected);
}

}  // namespace jobmeter
