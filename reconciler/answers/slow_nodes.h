#pragma once

#include "reconciler/analysis/slow_node_report.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Of the runs that ended in `period`.
SlowNodeReport slow_node_report(const Database& database, Period period,
                                const std::optional<std::string>& cluster = std::nullopt,
                                const ChassisMap& chassis_map = {});

}  // namespace jobmeter
