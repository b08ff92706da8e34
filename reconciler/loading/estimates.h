#pragma once

#include "reconciler/store/day_summaries.h"

namespace jobmeter {

// Makes the estimates of the days around those that changed.
void estimate_days(Database& database, DayTable& table);

}  // namespace jobmeter
