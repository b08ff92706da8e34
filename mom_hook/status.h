#pragma once

#include <span>
#include <string>

#include "schema/node_record.h"

namespace jobmeter::node {

// What `jobmeter-node status` prints. Throws UsageError unless `format` is table, csv or json.
std::string format_status(std::span<const NodeRecord> running, const std::string& format);

}  // namespace jobmeter::node
