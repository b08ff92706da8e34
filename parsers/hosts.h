#pragma once

#include <cstdint>
#include <string_view>

namespace jobmeter {

// No count in a list of hosts, and no sum of them, may be higher.
inline constexpr std::int64_t kMostCores = 1'000'000'000;

struct HostCores {
  std::string_view host;
  std::int64_t cores = 0;
  bool operator==(const HostCores&) const = default;
};

}  // namespace jobmeter
