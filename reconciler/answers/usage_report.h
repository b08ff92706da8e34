#pragma once

// The figures behind the report for management.

#include <optional>
#include <string>

#include "reconciler/analysis/item_report.h"
#include "reconciler/analysis/report_sums.h"
#include "reconciler/analysis/slow_node_report.h"
#include "reconciler/answers/chosen_runs.h"

namespace jobmeter {

struct ReportParts {
  GroupBy by = GroupBy::kUser;
  bool of_all_users = true;  // If not, utilisation is left out, and `size` is not needed.
  ClusterSize size;
  bool with_slow_nodes = true;
  ChassisMap chassis_map;  // For the slow nodes.
};

// It refers to the database's calendar, and must not outlive the database.
struct UsageReport {
  const Calendar& calendar;
  ReportSums sums;
  std::optional<ReportSums> before;  // Of the previous period, if any run had ended by then.
  ItemReport items;
  std::optional<ItemReport> items_before;
  std::optional<SlowNodeReport> slow_nodes;
  bool of_all_users = true;
  Currency unit;
  std::string selection;  // Which runs these are, and which days `before` has, in sentences.
  Caveats caveats;
};

UsageReport make_usage_report(ChosenRuns& runs, const ReportParts& parts);

}  // namespace jobmeter
