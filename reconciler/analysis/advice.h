#pragma once

// What a job's owner should change. A count that may lack work accuses no one, so it rests only on
// figures that were measured, or logged and not in doubt.

#include <string>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

// At most three sentences, the most pressing first. None for a healthy run.
std::vector<std::string> advise(const CorrectedRun& corrected);

}  // namespace jobmeter
