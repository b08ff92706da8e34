#pragma once

#include "reconciler/analysis/utilisation.h"
#include "reconciler/answers/chosen_runs.h"

namespace jobmeter {

// Has the cluster's nodes, outages, reservations and running jobs. The caller adds the runs that
// have ended.
Utilisation utilisation_of_running(const ChosenRuns& runs, ClusterSize stated, Period period);

}  // namespace jobmeter
