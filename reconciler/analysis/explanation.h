#pragma once

// What `jobmeter job` tells a job's owner, in words.

#include <string>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

// One sentence: why the logged and the corrected figure differ, and what to change.
std::string explain(const CorrectedRun& corrected);

// Where the corrected figure comes from, such as "measured on 2 of 4 nodes, so a lower bound".
std::string describe_source(const CorrectedRun& corrected);

// A sentence for each flag.
std::vector<std::string> describe_flags(const CorrectedRun& corrected);

}  // namespace jobmeter
