// What a run's waste cost.
#pragma once

#include <string_view>

#include "reconciler/analysis/waste.h"
#include "reconciler/billing/charge.h"

namespace jobmeter {

// Its charge in that unit, less what the same rate gives for only the used part of each resource
// that it wasted.
Cost idle_cost(std::string_view unit, const BillableRun& run, const Charge& charge,
               const Waste& waste, const Policy& policy);

}  // namespace jobmeter
