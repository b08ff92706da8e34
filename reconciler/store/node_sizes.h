#pragma once

// The imported list of nodes, and the sizes that node records and schedulers show.

#include <functional>
#include <vector>

#include "reconciler/billing/size_history.h"
#include "reconciler/store/database.h"

namespace jobmeter {

std::vector<NodeSize> read_node_sizes(const Database& database);
void replace_imported_node_sizes(Database& database, const std::vector<NodeSize>& sizes);

// Replaces all that was learned of the nodes in `sizes`.
void replace_learned_node_sizes(Database& database, const std::vector<NodeSize>& sizes);

// These give a node, its cores and the time at which a record with that size was opened.
using SizeVisitor =
    std::function<void(const SizeHistory::Node&, std::int64_t cores, std::int64_t time)>;
// Visits the records that came since the last call.
void take_new_recorded_sizes(Database& database, const SizeVisitor& visit);
// Visits all records, by node and time. Of several sizes in one second, only the largest.
void for_each_recorded_size(const Database& database, const SizeVisitor& visit);

// Call after deleting node records. The next pricing learns from those that are left.
void forget_learned_node_sizes(Database& database);

}  // namespace jobmeter
