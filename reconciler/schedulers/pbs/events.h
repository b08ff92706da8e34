#pragma once

// Puts together the runs of a job that no single record describes.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/model/run.h"
#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// An event is an S, an empty R, a D or A, a phase of a node release (u, c, e), or an E or R that
// may have been cut off. See LogFormat::piece_together().
LoggedRuns apply_events(std::vector<Run> whole_runs, const std::vector<Event>& events,
                        const Calendar& calendar);

}  // namespace jobmeter
