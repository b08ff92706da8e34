#pragma once

// The settings by which Slurm would hold jobs to the budgets.

#include "reconciler/schedulers/slurm/budget_case.h"

namespace jobmeter {

WantedLimits wanted_limits(const LimitRequest& request, const Controller& controller,
                           const Associations& associations, Notes& notes);

}  // namespace jobmeter
