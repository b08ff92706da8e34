#pragma once

#include <string>
#include <vector>

#include "reconciler/output/listing.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {

// The columns of the view `runs` that listings give, with headings for those that a table shows.
std::vector<Column> listed_run_columns();

std::vector<Cell> cells_of(const std::vector<StoredValue>& values);

std::vector<std::string> names_of(const std::vector<Column>& columns);

}  // namespace jobmeter
