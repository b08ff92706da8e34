#pragma once

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// Deals with state files that do not parse. An open run goes on from its last sample, with a gap. A
// run that was never sampled gets no record, and its cgroups are removed once they are empty.
void repair_damaged_runs(const Node& node);

}  // namespace jobmeter::node
