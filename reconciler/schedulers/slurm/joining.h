#pragma once

// Makes one run of all the pieces that tell of it, however many exports gave them.

#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/schedulers/log_format.h"
#include "reconciler/schedulers/slurm/piece.h"

namespace jobmeter {

// Here `spent` lists the Piece::arrival of each running row that is no longer needed.
struct JoinedRuns : LoggedRuns {
  std::vector<Run> absorbed_rows;  // Whole ones that are no run by themselves, as they were read.
};

// Without the figures that grow while it runs.
Run as_still_running(Run run);

// Joins one job's pieces. Its runs never overlap: a doubtful run is flagged `unsettled`, and is not
// given twice.
JoinedRuns join_pieces(std::vector<Piece> pieces, const Calendar& calendar);

}  // namespace jobmeter
