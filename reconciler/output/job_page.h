#pragma once

// What `jobmeter job` says of one job's runs.

#include <string>
#include <vector>

#include "reconciler/answers/job_lookup.h"
#include "reconciler/model/calendar.h"
#include "reconciler/output/page_parts.h"

namespace jobmeter {

// A section for each run.
JobPage job_page(const FoundJob& job, const JobAnswer& answer, const Calendar& calendar);

// `title` is such as "Job 232".
void add_job_heading(const std::string& title, const CorrectedRun& corrected,
                     const JobAnswer& answer, PageSection& section);

// On its energy and frequency.
std::vector<std::string> hardware_notes(const CorrectedRun& corrected);

}  // namespace jobmeter
