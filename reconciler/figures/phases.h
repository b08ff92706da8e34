#pragma once

#include <vector>

#include "reconciler/model/run.h"

namespace jobmeter {

// For a run that gave nodes back: each phase counts with what it had, for its logged_walltime_s.
// Call after derive_usage(). The run is left as it is if a phase lacks its cores or its walltime.
void sum_phases(const std::vector<Run>& phases, Run& run);

}  // namespace jobmeter
