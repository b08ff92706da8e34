#pragma once

#include <vector>

#include "reconciler/output/page_parts.h"

namespace jobmeter {

// What each node measured of a run. For many nodes: their spread, and rows for the outliers alone.
std::vector<PageTable> node_tables(const CorrectedRun& corrected);

}  // namespace jobmeter
