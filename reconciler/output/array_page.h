// An array: how its tasks ended, which of them were slow, and what it cost.
#pragma once

#include <span>

#include "reconciler/answers/job_lookup.h"
#include "reconciler/output/page_parts.h"

namespace jobmeter {

// Without the list of all its runs.
PageSection array_section(const FoundJob& array, const JobAnswer& answer, const Calendar& calendar);

// A row for each run. In these tables, the first cell of a row leads to the task.
PageTable task_table(std::span<const ArrayTask> tasks, const FoundJob& array);

}  // namespace jobmeter
