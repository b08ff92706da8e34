#pragma once

// The report for management: one page of figures, charts and tables.

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "reconciler/answers/usage_report.h"
#include "reconciler/output/html.h"
#include "reconciler/output/report_table.h"

namespace jobmeter {

struct TitledTable {
  std::string name;  // In addresses and files' names.
  std::string title;
  std::string note;
  ReportTable table;
};

struct ReportPage {
  std::string first_day;  // These two are empty if no run lies in the period.
  std::string last_day;
  std::string note;
  Caveats caveats;
  Html charts;
  std::vector<TitledTable> tables;

  std::string title() const;
  // Such as "waste-2024-03-01-to-2024-03-31".
  std::string file_name_of(const TitledTable& table) const;
  // All but the title and the note. `download_url` leads to a table as CSV.
  Html body(const std::function<std::string(const TitledTable&)>& download_url) const;
};

// The names that a page's tables can have.
inline constexpr std::array kReportTableNames = {"usage", "waste", "waste-by-user", "items"};

ReportPage report_page(const UsageReport& report);

// One file that needs no other: the tables' CSV is in its links.
void print_report_file(std::ostream& out, const ReportPage& page);

}  // namespace jobmeter
