#pragma once

// The tables of usage, missed CPU time, waits and utilisation.

#include <optional>
#include <vector>

#include "reconciler/analysis/item_report.h"
#include "reconciler/analysis/utilisation.h"
#include "reconciler/analysis/waits.h"
#include "reconciler/output/report_table.h"

namespace jobmeter {

using UsageRow = const UsageTable::Rows::value_type*;

// Times in their order, anything else with the most core time first.
std::vector<UsageRow> ordered_rows(const UsageTable& usage);

// The start of a table with these keys, of one of its rows, and of its last row.
ReportTable table_by(const ReportKeys& keys);
std::vector<Cell> key_cells(const RowName& name, const ReportKeys& keys);
std::vector<Cell> total_cells(const char* title, const ReportKeys& keys);

// It has a row for each key that has only items, too.
ReportTable usage_report(const UsageTable& usage, const ItemReport& items,
                         const Currency& currency);
ReportTable missed_report(const UsageTable& usage);
ReportTable waits_report(const Waits& waits, WaitsBy by);
// One row for the whole period, unless it is by day, month or year.
ReportTable utilisation_report(const Utilisation& utilisation, std::optional<GroupBy> by);
std::string explain_utilisation(const Utilisation& utilisation);

}  // namespace jobmeter
