#pragma once

// Rows that are no whole run by themselves: those of a running job, the phases of a resized one,
// those that have only the raw id, which another export may give under the id that users know, and
// those that were found to be slices or copies.

#include <string>
#include <vector>

#include "reconciler/schedulers/log_format.h"
#include "reconciler/schedulers/slurm/job_row.h"

namespace jobmeter {

// The text of the event for a row. It does not change while a job runs, so it is stored once.
std::string event_text(const JobRow& job);

LoggedRuns apply_slurm_events(std::vector<Run> whole_runs, const std::vector<Event>& events,
                              const Calendar& calendar);

// For LogFormat::erased_event().
std::string erased_slurm_event(const std::string& text, const JobErasure& job);

}  // namespace jobmeter
