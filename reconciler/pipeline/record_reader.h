#pragma once

#include <cstdint>
#include <string>

#include "parsers/line.h"
#include "reconciler/model/batch.h"

namespace jobmeter {

// Puts a line of a node's spool into the batch, as a record or as rejected. Returns false for a
// record that names another cluster.
bool read_node_record_line(const Line& line, std::int64_t source_id, const std::string& cluster,
                           Batch& batch);

}  // namespace jobmeter
