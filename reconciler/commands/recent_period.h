#pragma once

// The options of a command that looks at the latest month of runs unless it is told otherwise.

#include <string>
#include <vector>

#include "reconciler/commands/command.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// --db, --cluster, --from, --to, --month, then `own`, then --format.
std::vector<Option> recent_period_options(const std::vector<Option>& own);

// Throws UsageError.
Period recent_period(const Arguments& arguments, const Database& database);

// "from 2024-03-01 to 2024-03-31"
std::string describe(Period period, const Calendar& calendar);

}  // namespace jobmeter
