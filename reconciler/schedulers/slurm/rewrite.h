#pragma once

#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// Corrects TotalCPU in the rows of jobs, and leaves those of their steps.
std::int64_t rewrite_export(const Source& source, const NextLine& next_line,
                            const CorrectedCput& corrected, Patcher& patcher);

}  // namespace jobmeter
