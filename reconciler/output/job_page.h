#pragma once

// What `jobmeter job` says of one job's runs.

#include <string>
#include <vector>

#include "reconciler/answers/job_lookup.h"
#include "reconciler/model/calendar.h"
#include "reconciler/output/page_parts.h"

namespace jobmeter {

// The label of the detail that names a run's file and line.
inline constexpr const char* kSourceLabel = "Read from";

JobPage job_page(const std::vector<CorrectedRun>& runs, const Calendar& calendar,
                 const std::vector<RunCosts>& costs);

// In a few words, such as "exit status 0".
std::string describe_ending(const CorrectedRun& corrected);

// On its energy and frequency.
std::vector<std::string> hardware_notes(const CorrectedRun& corrected);

}  // namespace jobmeter
