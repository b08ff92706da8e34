// The headline figures and the charts of the report for management.
#pragma once

#include "reconciler/answers/usage_report.h"
#include "reconciler/output/html.h"

namespace jobmeter {

// Some run must lie in the period.
Html report_charts(const UsageReport& report);

// With what was found, in sentences.
Html slow_nodes_chart(const SlowNodeReport& report, const Calendar& calendar);

}  // namespace jobmeter
