#pragma once

// The one place where a run's corrected figure is chosen: measured, logged or estimated.

#include "reconciler/figures/matching.h"
#include "reconciler/model/cluster.h"
#include "reconciler/model/figures.h"

namespace jobmeter {

// If the figure is to be an estimate, only its source is set.
Figures figures_of(const Run& run, const Cluster& cluster, const Match& match = {});

// Gives a run that is to be estimated its previous estimate, unless its usage has changed. So a new
// flag or a fuller copy of the same record does not lose an estimate that a closed month has
// frozen. The estimate is only capped at what the run's cores could do.
void keep_estimate(const StoredRun& before, const Run& run, Figures& figures);

// Whether this node saw another job send work to one of the run's nodes. The run's figures are then
// no lower bounds.
bool tells_of_other_work(const NodeRecord& record);

}  // namespace jobmeter
