#pragma once

#include <cstdint>

#include "parsers/line.h"
#include "reconciler/model/batch.h"
#include "reconciler/model/cluster.h"

namespace jobmeter {

// Puts a line of a node's spool into the batch, as records or as rejected. Returns how many of its
// records name another cluster.
int read_node_record_line(const Line& line, std::int64_t source_id, const Cluster& cluster,
                          Batch& batch);

}  // namespace jobmeter
