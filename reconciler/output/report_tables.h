#pragma once

// The reports as rows of cells, which every format is written from.

#include <optional>
#include <vector>

#include "reconciler/analysis/usage.h"
#include "reconciler/analysis/utilisation.h"
#include "reconciler/analysis/waits.h"
#include "reconciler/analysis/waste.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

struct ReportTable {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::optional<std::vector<Cell>> total;  // For people only; programs can add.
  std::size_t key_count = 1;               // The first columns, which name a row.

  std::vector<std::vector<Cell>> rows_and_total() const;
};

using UsageRow = const UsageTable::Rows::value_type*;

// Days and months in their order, anything else with the most core time first.
std::vector<UsageRow> ordered_rows(const UsageTable& usage);

ReportTable usage_report(const UsageTable& usage, const Currency& currency);
ReportTable missed_report(const UsageTable& usage);
ReportTable waste_report(const WasteFinder& waste, const Currency& currency);
ReportTable waits_report(const Waits& waits, WaitsBy by);
// One row for the whole period, unless it is by day or month.
ReportTable utilisation_report(const Utilisation& utilisation, std::optional<GroupBy> by);
std::string explain_utilisation(const Utilisation& utilisation);

// Adds each figure of the same report for an earlier period: for programs as the column
// previous_NAME, and for people in brackets.
ReportTable beside_previous(const ReportTable& now, const ReportTable& before);

}  // namespace jobmeter
