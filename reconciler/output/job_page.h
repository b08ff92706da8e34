#pragma once

#include <iosfwd>
#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/model/figures.h"

namespace jobmeter {

// The runs of one job, for a terminal.
void print_job(std::ostream& out, const std::vector<CorrectedRun>& runs, const Calendar& calendar);

// A line for each run of an array's tasks.
void print_array(std::ostream& out, const std::vector<CorrectedRun>& runs);

}  // namespace jobmeter
