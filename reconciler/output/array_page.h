#pragma once

// The tasks of an array, and which of them were slow.

#include <optional>
#include <vector>

#include "reconciler/analysis/array_tasks.h"
#include "reconciler/output/page_parts.h"

namespace jobmeter {

// Whether a run that was found for `id` is a task of it, and not a run of that one job.
bool is_task_of(const std::string& id, const Run& run);

ArrayTask task_of(const CorrectedRun& corrected);

std::vector<Column> task_columns();
std::vector<Cell> task_row(const CorrectedRun& corrected);

// What stands out. There must be a task.
PageSection array_findings(const std::vector<ArrayTask>& tasks);

// A table with a row for each run, and then the findings.
JobPage array_page(const std::vector<CorrectedRun>& runs);

}  // namespace jobmeter
