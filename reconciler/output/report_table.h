// A report as rows of cells, which every format is written from.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "reconciler/analysis/report_keys.h"
#include "reconciler/billing/money.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

struct ReportTable {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::optional<std::vector<Cell>> total;  // For people only; programs can add.
  std::size_t key_count = 1;               // The first columns, which name a row.

  std::vector<std::vector<Cell>> rows_and_total() const;
  void write(std::ostream& out, Format format) const;
};

Column key_column(const ReportKey& key);
Cell hours_cell(std::optional<double> seconds);
Cell kwh_cell(std::optional<double> joules);
Cell cost_cell(std::optional<Cost> cost, const Currency& currency);

// Adds each figure of the same report for an earlier period: for programs as the column
// previous_NAME, and for people in brackets. A month or a year is set beside the one that lies
// `months_between` before it.
ReportTable beside_previous(const ReportTable& now, ReportTable before, int months_between);

}  // namespace jobmeter
