#pragma once

// The reports as rows of cells, which every format is written from.

#include <optional>
#include <vector>

#include "reconciler/analysis/usage.h"
#include "reconciler/analysis/waste.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

struct ReportTable {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::optional<std::vector<Cell>> total;  // For people only; programs can add.

  std::vector<std::vector<Cell>> rows_and_total() const;
};

using UsageRow = const UsageTable::Rows::value_type*;

// Days and months in their order, anything else with the most core time first.
std::vector<UsageRow> ordered_rows(const UsageTable& usage);

ReportTable usage_report(const UsageTable& usage, const Currency& currency);
ReportTable missed_report(const UsageTable& usage);
ReportTable waste_report(const WasteFinder& waste, const Currency& currency);

}  // namespace jobmeter
