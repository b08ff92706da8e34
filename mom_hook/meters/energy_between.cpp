#include <algorithm>
#include <cmath>

#include "mom_hook/meters/reading.h"

namespace jobmeter::node {
namespace {

// Two readings of power say little about a longer time than this.
constexpr std::int64_t kLongestPowerIntervalUsec = 300 * kMicro;

// Counters advance in steps, so a short interval is allowed as much energy as one of this length.
constexpr std::int64_t kShortestJudgedUsec = 30 * kMicro;

MeteredEnergy integrate_power(const Channel& before, const Channel& after, std::int64_t usec) {
  if (usec > kLongestPowerIntervalUsec) return {.gap = kMeterUnsampled};
  const double watts = static_cast<double>(before.value + after.value) / 2 / kMicro;
  return {.microjoules = std::llround(watts * static_cast<double>(usec))};
}

MeteredEnergy subtract_counters(const Channel& before, const Channel& after, std::int64_t usec) {
  // A counter that had the time to come all the way round may have done so.
  if (after.range_uj > 0 && after.max_watts * usec > after.range_uj) {
    return {.gap = kMeterUnsampled};
  }
  const bool fell = after.value < before.value;
  const std::int64_t counted = after.value - before.value + (fell ? after.range_uj : 0);
  if (counted < 0 || counted > after.max_watts * std::max(usec, kShortestJudgedUsec)) {
    return {.gap = fell ? kMeterReset : kMeterNonsense};
  }
  return {.microjoules = counted};
}

}  // namespace

MeteredEnergy energy_between(const MeterReading& before, const MeterReading& after) {
  if (before.channels.size() != after.channels.size()) return {.gap = kMeterReset};
  const std::int64_t usec = after.ended_usec - before.ended_usec;
  MeteredEnergy total;
  for (std::size_t i = 0; i < after.channels.size(); ++i) {
    const Channel& first = before.channels[i];
    const Channel& last = after.channels[i];
    if (first.name != last.name || first.is_power != last.is_power) return {.gap = kMeterReset};
    const MeteredEnergy part =
        last.is_power ? integrate_power(first, last, usec) : subtract_counters(first, last, usec);
    if (!part.gap.empty()) return part;
    total.microjoules += part.microjoules;
  }
  return total;
}

}  // namespace jobmeter::node
