#pragma once

#include <vector>

#include "reconciler/model/run.h"

namespace jobmeter {

// For a run that gave nodes back: each phase counts with what it held, for its logged_walltime_s.
// The run, which is settled, stays as it is if some phase does not say both.
void sum_phases(const std::vector<Run>& phases, Run& run);

}  // namespace jobmeter
