#pragma once

#include <span>
#include <string>

#include "mom_hook/hardware/state.h"
#include "schema/node_record.h"

namespace jobmeter::node {

// For node_exporter's textfile collector. A figure that is unknown has no line.
std::string prometheus_text(const HardwareConfig& config, const NodeHistory& node,
                            std::span<const NodeRecord> running);

}  // namespace jobmeter::node
