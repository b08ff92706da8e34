#pragma once

// The timelines of a run's nodes, put together.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

struct RunSeries {
  std::string_view name;
  std::string_view unit;
  std::vector<std::optional<double>> values;  // Unknown where any node's is.
  std::int64_t node_count = 0;                // The nodes that have this series.
  double given = 0;                           // The most that a value could be, or 0.
};

struct RunTimeline {
  std::int64_t step_s = 0;
  std::vector<RunSeries> series;  // Only those that some node has.
};

RunTimeline timeline_of(const CorrectedRun& corrected);

}  // namespace jobmeter
