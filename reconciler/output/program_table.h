#pragma once

#include <optional>

#include "reconciler/output/page_parts.h"

namespace jobmeter {

// Each program's part of the CPU time that the run's nodes measured. Nothing if they named none.
std::optional<PageTable> program_table(const CorrectedRun& corrected);

}  // namespace jobmeter
