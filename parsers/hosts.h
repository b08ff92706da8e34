#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// No count in a list of hosts, and no sum of them, may be higher.
inline constexpr std::int64_t kMostCores = 1'000'000'000;

struct HostCores {
  std::string_view host;
  std::int64_t cores = 0;
  bool operator==(const HostCores&) const = default;
};

inline constexpr std::size_t kMostNodes = 100'000;

// The hosts of `n1`, `dec[0001-2488]`, `r[1-2]n[1,3-4]` or several such with commas between them. A
// single number in brackets is part of a vnode's name. Throws std::invalid_argument, naming the
// cause, for what is no such list or has more than kMostNodes hosts.
std::vector<std::string> expand_hosts(std::string_view text);

}  // namespace jobmeter
