#pragma once

// Tells the hardware monitor of runs. A failure is logged and costs only the hardware figures.

#include "mom_hook/hardware/monitor.h"
#include "mom_hook/runs/node.h"

namespace jobmeter::node {

void meter_opening(const Node& node, const Run& run);
std::optional<RunFigures> meter_closing(const Node& node, const Run& run);
HardwareFigures meter_sample(const Node& node, const std::vector<Run>& runs);

}  // namespace jobmeter::node
