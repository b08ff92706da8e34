#pragma once

// sacct prints local times without their zone. An export that was read in the wrong zone gives each
// run again, some hours off.

#include <vector>

#include "reconciler/schedulers/log_format.h"
#include "reconciler/schedulers/slurm/piece.h"

namespace jobmeter {

// Moves each piece of one job that is such a copy onto its original. A piece that could also be a
// run of its own stays, and is flagged `unsettled`. Returns the sources of the copies, each with
// its original's.
SourcePairs undo_zone_shifts(std::vector<Piece>& pieces);

}  // namespace jobmeter
