#pragma once

// Whether this node is slow, judged by its own CPUs' base and minimum frequency.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "mom_hook/hardware/state.h"

namespace jobmeter::node {

enum class Health {
  kOk = 0,
  kWarning = 1,
  kCritical = 2,
  kUnknown = 3
};  // As Nagios numbers them.

struct HealthVerdict {
  Health health = Health::kUnknown;
  std::string reason;
};

inline constexpr std::size_t kWindowsToWarn = 3;

// `mhz` holds frequencies of busy CPUs, oldest first. The last alone can give kCritical. kWarning
// takes three slow ones in a row.
HealthVerdict judge_health(const NodeFacts& facts, std::span<const std::int64_t> mhz);

// The frequency of each FrequencyWindow that ended in the last ten minutes.
std::vector<std::int64_t> recent_busy_mhz(const NodeHistory& node, std::int64_t now);

}  // namespace jobmeter::node
