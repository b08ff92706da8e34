#pragma once

#include "reconciler/schedulers/slurm/budget_case.h"

namespace jobmeter {

// Wants the lower QOS for a spent budget's associations. Throws if Slurm has no such QOS.
void demote(const BudgetCase& one);

}  // namespace jobmeter
