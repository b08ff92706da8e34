#pragma once

#include <functional>
#include <iosfwd>
#include <vector>

#include "reconciler/model/calendar.h"
#include "reconciler/model/figures.h"
#include "reconciler/pipeline/invoices.h"

namespace jobmeter {

// By run key. Empty where the site has no rate.
using ChargeLookup = std::function<std::optional<RunCharge>(const std::string&)>;

// The runs of one job, for a terminal.
void print_job(std::ostream& out, const std::vector<CorrectedRun>& runs, const Calendar& calendar,
               const ChargeLookup& charge_of);

// A line for each run of an array's tasks.
void print_array(std::ostream& out, const std::vector<CorrectedRun>& runs);

}  // namespace jobmeter
