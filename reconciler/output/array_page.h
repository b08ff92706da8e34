#pragma once

// The tasks of an array, and which of them were slow.

#include <optional>
#include <vector>

#include "reconciler/analysis/array_tasks.h"
#include "reconciler/output/page_parts.h"

namespace jobmeter {

// Whether the runs that were found for `id` are its tasks, and not runs of that one job.
bool names_an_array(const std::string& id, const std::vector<CorrectedRun>& runs);

std::optional<ArrayTimes> compare_array(const std::vector<CorrectedRun>& runs);

// A line for each run.
JobPage array_page(const std::vector<CorrectedRun>& runs);

}  // namespace jobmeter
