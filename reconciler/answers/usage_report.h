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
  ReportKeys keys;
  bool of_all_users = true;  // If not, utilisation is left out, and `size` is not needed.
  ClusterSize size;
  bool with_slow_nodes = true;
  ChassisMap chassis_map;       // For the slow nodes.
  PartVisitor before_choosing;  // As in Detail, and not for the previous period.
};

// It refers to the database's calendar, and must not outlive the database.
struct UsageReport {
  const Calendar& calendar;
  ReportSums sums;
  std::optional<ReportSums> before;  // Of the previous period, if any run had ended by then.
  ItemReport items;
  std::optional<ItemReport> items_before;
  std::optional<SlowNodeReport> slow_nodes;
  std::string slow_nodes_since;   // Empty if they are judged by the whole period.
  int months_between = 0;         // From `before` to this period, if both are whole months.
  bool can_compare_rows = false;  // Of the table by the chosen keys.
  bool values_units = false;      // Costs are in money, and some unit has a price.
  bool has_parents = false;       // Some payer of the site has one.
  bool has_clusters = false;      // The site has several.
  Currency unit;
  std::string selection;  // Which runs these are, and which days `before` has, in sentences.
  Caveats caveats;
};

UsageReport make_usage_report(ChosenRuns& runs, const ReportParts& parts);

}  // namespace jobmeter
