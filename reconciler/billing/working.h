#pragma once

// A charge spelled out, so that it can be checked by hand.

#include <string>
#include <vector>

#include "reconciler/billing/charge.h"

namespace jobmeter {

// "SU = 2 * max(4, 16 / 4) * 5 = 40". `run` is null if the run is gone. If the run is gone or has
// changed since it was charged, the formula shows names in place of values.
std::string working_of(const RateCharge& part, const Charge& charge, const BillableRun* run,
                       const Policy& policy);

// A working for each charge of the run's rate. Empty for a run that is waived, held, unfinished or
// has no rate.
std::vector<std::string> workings_of(const Charge& charge, const BillableRun* run,
                                     const Policy& policy);

}  // namespace jobmeter
