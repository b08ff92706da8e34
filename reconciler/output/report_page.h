#pragma once

// The report for management: one page of figures and charts.

#include <string>

#include "reconciler/answers/usage_report.h"
#include "reconciler/output/html.h"
#include "reconciler/output/report_tables.h"

namespace jobmeter {

struct ReportPage {
  std::string title;  // Its first and last day.
  std::string note;
  Html charts;  // Empty if no run lies in the period.
  std::string waste_summary;
  ReportTable waste;
  ReportTable usage;
  ReportTable items;

  // All but the title and the note.
  Html body() const;
};

ReportPage report_page(const UsageReport& report);

// With what was found, in sentences.
Html slow_nodes_chart(const SlowNodeReport& report, const Calendar& calendar);

}  // namespace jobmeter
