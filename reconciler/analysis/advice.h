#pragma once

// What a job's owner should change. An undercount must not get anyone blamed, so advice rests only
// on figures that were measured, or logged and not in doubt.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

// At most three findings, the most pressing first, and then one request that follows them all. None
// for a healthy run.
std::vector<std::string> advise(const CorrectedRun& corrected);

// What a run without advice may have wasted, though its figures cannot show it. It is an empty
// sentence where that is not worth saying, and nothing where all was judged.
std::optional<std::string> what_is_unjudged(const CorrectedRun& corrected);

}  // namespace jobmeter
