#pragma once

#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Derives whatever stored facts have left pending: runs that take several records, measurements,
// estimates and prices. It may be killed at any point, and goes on from there the next time.
void bring_up_to_date(Database& database, const Schedulers& schedulers);

// The same, without the prices.
void derive_figures(Database& database, const Schedulers& schedulers);

}  // namespace jobmeter
