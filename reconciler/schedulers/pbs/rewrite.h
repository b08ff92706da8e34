#pragma once

#include "reconciler/schedulers/log_format.h"

namespace jobmeter {

// See LogFormat::rewrite().
std::int64_t rewrite_pbs_log(const NextLine& next_line, const CorrectedCput& corrected,
                             Patcher& patcher);

}  // namespace jobmeter
