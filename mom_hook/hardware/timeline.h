#pragma once

// Builds a run's timeline from its samples, in a space that does not grow with the run. No I/O.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "schema/timeline.h"

namespace jobmeter::node {

// Half of what the format allows, which keeps a record with all five series near 2 KB.
inline constexpr std::size_t kStepsKept = kMostTimelineSteps / 2;

// For each step, for how long the figure was known, and its integral over that time or its maximum.
struct SeriesSums {
  std::vector<std::int64_t> msec;
  std::vector<std::int64_t> amount;
};

struct TimelineSums {
  std::int64_t step_s = 30;
  std::int64_t length_msec = 0;
  SeriesSums cpu_percent;
  SeriesSums memory_mib;
  SeriesSums gpu_percent;
  SeriesSums power_w;
  SeriesSums cpu_mhz;
};

// The figures for the time between two samples of a run.
struct Stretch {
  std::optional<std::int64_t> cpu_percent;
  std::optional<std::int64_t> memory_mib;
  std::optional<std::int64_t> gpu_percent;
  std::optional<std::int64_t> power_w;
  std::optional<std::int64_t> cpu_mhz;
};

void extend_timeline(TimelineSums& sums, std::int64_t msec, const Stretch& stretch);

// Nothing if no figure was ever known.
std::optional<NodeTimeline> describe_timeline(const TimelineSums& sums);

}  // namespace jobmeter::node
