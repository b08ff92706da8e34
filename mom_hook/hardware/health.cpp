#include "mom_hook/hardware/health.h"

#include <fmt/format.h>

#include <algorithm>

#include "schema/slow_frequency.h"

namespace jobmeter::node {

HealthVerdict judge_health(const NodeFacts& facts, std::span<const std::int64_t> mhz) {
  if (mhz.empty()) return {Health::kUnknown, "this node does not show its CPUs' frequency"};
  const std::string found = fmt::format("busy CPUs run at {} MHz", mhz.back());
  if (is_below_minimum(mhz.back(), facts.min_mhz)) {
    return {Health::kCritical, fmt::format("{}, below their minimum of {}", found, *facts.min_mhz)};
  }
  const auto expected = expected_mhz(facts.base_mhz, facts.limit_mhz);
  const auto is_slow = [&](std::int64_t one) { return is_far_below(one, expected); };
  if (mhz.size() >= kWindowsToWarn && std::all_of(mhz.end() - kWindowsToWarn, mhz.end(), is_slow)) {
    return {Health::kWarning, fmt::format("{}, where {} is expected", found, *expected)};
  }
  if (!facts.min_mhz && !expected) {
    return {Health::kUnknown, found + ", but the node does not say what is normal"};
  }
  return {Health::kOk, found};
}

std::vector<std::int64_t> recent_busy_mhz(const NodeHistory& node, std::int64_t now) {
  constexpr std::int64_t kRecentUsec = 600 * kMicro;
  std::vector<std::int64_t> mhz;
  for (const FrequencyWindow& window : node.windows) {
    if (now - window.ended_at < kRecentUsec) mhz.push_back(window.mhz);
  }
  return mhz;
}

}  // namespace jobmeter::node
