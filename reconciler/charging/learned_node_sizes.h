#pragma once

#include "reconciler/store/database.h"

namespace jobmeter {

// Learns nodes' sizes from the records that came since the last call, and marks the days whose
// prices may change as a result.
void learn_node_sizes(Database& database);

}  // namespace jobmeter
