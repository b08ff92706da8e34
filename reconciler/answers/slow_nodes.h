#pragma once

#include "reconciler/analysis/slow_node_report.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Each node record has to be read. For so many runs, that takes a few seconds.
inline constexpr std::int64_t kMostRunsOfNodes = 200'000;

// Of the runs that ended in `period`.
SlowNodeReport slow_node_report(const Database& database, Period period,
                                const std::optional<std::string>& cluster = std::nullopt,
                                const ChassisMap& chassis_map = {});

}  // namespace jobmeter
