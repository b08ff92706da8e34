#pragma once

// The parts of `jobmeter job` on energy, frequency, placement and slow tasks.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/array_tasks.h"
#include "reconciler/model/figures.h"

namespace jobmeter {

// A row for each record. Empty if no record has anything to show.
std::string hardware_table(const CorrectedRun& corrected);

// Sentences on the run's energy, on what it left unused, and on slow nodes.
std::vector<std::string> hardware_notes(const CorrectedRun& corrected);

std::optional<ArrayTimes> compare_array(const std::vector<CorrectedRun>& runs);

// The slowest tasks, and the nodes that they ran on.
std::string slow_task_tables(const ArrayTimes& times);

}  // namespace jobmeter
