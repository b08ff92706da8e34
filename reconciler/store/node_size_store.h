#pragma once

// The imported list of nodes, and the sizes that node records show.

#include <vector>

#include "reconciler/billing/node_sizes.h"
#include "reconciler/store/database.h"

namespace jobmeter {

std::vector<NodeSize> read_node_sizes(const Database& database);
void replace_imported_node_sizes(Database& database, const std::vector<NodeSize>& sizes);

// Notes when each node's size changed, and tells whether the records since the last call had news.
bool learn_node_sizes(Database& database);

// After node records were deleted. The next pricing learns from those that are left.
void forget_learned_node_sizes(Database& database);

}  // namespace jobmeter
