#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/slow_node_report.h"

namespace jobmeter {

// Every node with a record of a run that ended in `period`. Its past goes back to `past_begin`.
std::vector<NodeSpeeds> load_node_speeds(const Database& database, Period period,
                                         std::int64_t past_begin,
                                         const std::optional<std::string>& cluster);

std::vector<SlowedRun> load_slowed_runs(const Database& database,
                                        const std::vector<NodeRank>& nodes);

}  // namespace jobmeter
