#pragma once

// How a run's use of one node changed over time.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jobmeter {

inline constexpr std::size_t kMostTimelineSteps = 64;

// Step i begins i * step_s after the record was opened, and the last one ends when it was closed.
// A series that was never known is empty.
struct NodeTimeline {
  using Series = std::vector<std::optional<std::int64_t>>;

  std::int64_t step_s = 0;
  Series cpu_percent;  // The mean. 100 for each busy CPU.
  Series memory_mib;   // The most.
  Series gpu_percent;  // The mean. 100 for each busy GPU.
  Series power_w;      // The mean of all that the node's meter covers, whoever used it.
  Series cpu_mhz;

  bool operator==(const NodeTimeline&) const = default;
};

// A timeline as records and the database store it. Few are ever drawn, so it stays text until then.
struct TimelineText {
  std::string json;
  bool operator==(const TimelineText&) const = default;
};

// Calls `visit(name, series)` for each. The name is the JSON key.
template <typename Timeline, typename Visitor>
void for_each_series(Timeline& timeline, Visitor&& visit) {
  visit("cpu_percent", timeline.cpu_percent);
  visit("memory_mib", timeline.memory_mib);
  visit("gpu_percent", timeline.gpu_percent);
  visit("power_w", timeline.power_w);
  visit("cpu_mhz", timeline.cpu_mhz);
}

}  // namespace jobmeter
