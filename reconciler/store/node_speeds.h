#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/slow_node_report.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// The records of the runs that ended in a period, oldest first.
void for_each_speed_record(const Database& database, Period ended,
                           const std::optional<std::string>& cluster,
                           const std::function<void(const SpeedRecord&)>& visit);

std::vector<SlowedRun> load_slowed_runs(const Database& database,
                                        const std::vector<NodeRank>& nodes);

// Each name once, of the runs that ended in the period.
void for_each_recorded_host(
    const Database& database, Period ended,
    const std::function<void(const std::string& cluster, const std::string& host)>& visit);

}  // namespace jobmeter
