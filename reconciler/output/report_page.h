#pragma once

// The report for management: one page of figures and charts.

#include <functional>
#include <optional>
#include <string>

#include "reconciler/analysis/slow_node_report.h"
#include "reconciler/output/html.h"
#include "reconciler/output/report_tables.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct ReportChoice {
  GroupBy by = GroupBy::kUser;
  ReportWindow window;
  Currency unit;          // Of the costs.
  std::string selection;  // Which runs are visited, if not all.
  std::function<void(const ReportWindow&, const std::function<void(const ReportedRun&)>&)>
      for_each_run;
  bool of_all_users = true;  // If not, utilisation is left out, and the size is not needed.
  ClusterSize size;
  bool with_slow_nodes = true;  // The last two are only for those.
  std::optional<std::string> cluster;
  ChassisMap chassis_map;
};

struct UsageReport {
  std::string title;  // Its first and last day.
  std::string note;
  Html charts;  // Empty if no run lies in the period.
  std::string waste_summary;
  ReportTable waste;
  ReportTable usage;

  // All but the title and the note.
  Html body() const;
};

UsageReport make_usage_report(const Database& database, const ReportChoice& choice);

// With what was found, in sentences.
Html slow_nodes_chart(const SlowNodeReport& report, const Calendar& calendar);

}  // namespace jobmeter
