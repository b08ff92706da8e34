#pragma once

// Stored runs with their charges, calculated afresh.

#include <functional>

#include "reconciler/analysis/reported_run.h"
#include "reconciler/billing/charge.h"
#include "reconciler/store/billable_runs.h"

namespace jobmeter {

// Visits the runs that ended in a period.
void for_each_priced_run(const Database& database, Period ended, const Policy& policy,
                         const std::function<void(const ReportedRun&, const Charge&)>& visit);

}  // namespace jobmeter
