#pragma once

// A charge spelled out, so that it can be checked by hand.

#include <string>
#include <vector>

#include "reconciler/billing/charge.h"

namespace jobmeter {

// "SU = 2 * max(4, 16 / 4) * 5 = 40". `run` is null if it is gone. Where it is gone, or has changed
// since it was charged, the formula keeps its names.
std::string working_of(const RateCharge& part, const Charge& charge, const BillableRun* run,
                       const Policy& policy);

// One for each of its rate's charges. Empty for a run that is waived, held, unfinished or has no
// rate.
std::vector<std::string> workings_of(const Charge& charge, const BillableRun* run,
                                     const Policy& policy);

}  // namespace jobmeter
