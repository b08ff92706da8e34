#pragma once

// Makes one run of all the pieces that tell of it, however many exports gave them.

#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/schedulers/log_format.h"
#include "reconciler/schedulers/slurm/piece.h"

namespace jobmeter {

// Its `spent` are the arrivals of running rows that have nothing more to say.
struct JoinedRuns : LoggedRuns {
  std::vector<Run> absorbed_rows;  // Whole ones that are no run by themselves, as they were read.
};

// Without the figures that grow while it runs.
Run as_still_running(Run run);

// Of one job. Its runs never overlap: what cannot be settled is flagged, and not given twice.
JoinedRuns join_pieces(std::vector<Piece> pieces, const Calendar& calendar);

}  // namespace jobmeter
