#pragma once

// Puts together the runs of a job that no single record describes.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/model/run.h"

namespace jobmeter {

// An S, an empty R, a phase of a node release (u, c, e), or an E or R that may have been cut off.
struct Event {
  std::string text;  // The record, from its stamp on.
  Location location;
};

struct LoggedRuns {
  std::vector<Run> ended;
  std::vector<Run> unended;        // Started, and the log has no end for them (yet).
  std::vector<std::size_t> spent;  // Events that whole records have made needless.
};

// All of one job number. The result does not depend on the order of either list.
LoggedRuns apply_events(std::vector<Run> whole_runs, const std::vector<Event>& events,
                        const Calendar& calendar);

}  // namespace jobmeter
