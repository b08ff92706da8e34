#pragma once

// The work that is done on a timer.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// Tidies up, reads the meters and saves running totals. Throws if the totals could not be saved.
void take_sample(const Node& node);

// Closes forgotten runs and removes empty cgroups, for nodes where the service does not run.
void tidy_after_hook(const Node& node);

// Each open run's record as it stands, with the hardware figures of the last sample.
std::vector<NodeRecord> running_totals(const Node& node);

}  // namespace jobmeter::node
