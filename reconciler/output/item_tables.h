#pragma once

// Items as rows of cells.

#include <vector>

#include "reconciler/answers/items.h"
#include "reconciler/output/report_tables.h"

namespace jobmeter {

Cell core_hours_cell(std::optional<std::int64_t> core_s);

// Bytes for programs, and "3.3 TB" for people.
Cell storage_cell(std::optional<std::int64_t> bytes);

std::vector<Column> listed_use_columns();
std::vector<Cell> listed_use_cells(const ListedUse& use);

ReportTable items_table(const ItemReport& items, const Currency& unit);

// What that column does not tell. Empty if there is nothing.
std::string explain_item_costs(const ItemReport& items);

}  // namespace jobmeter
