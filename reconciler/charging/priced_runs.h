#pragma once

// Stored runs with their charges, calculated afresh.

#include <functional>

#include "reconciler/billing/charge.h"
#include "reconciler/store/billable_runs.h"

namespace jobmeter {

// Visits the runs that ended in a period.
void for_each_priced_run(const Database& database, Period ended, const Policy& policy,
                         const std::function<void(const BillableRun&, const Charge&)>& visit);

// Visits the runs that lasted into a period, with their cost in `unit`.
void for_each_reported_run(const Database& database, Period period, bool with_recorded_nodes,
                           const Policy& policy, std::string_view unit,
                           const std::function<void(const ReportedRun&)>& visit);

}  // namespace jobmeter
