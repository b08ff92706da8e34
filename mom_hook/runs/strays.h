#pragma once

// The guard against every way round the routes: CPU time that a run's user spends on the node, but
// in no job's cgroup, may be the job's. It is seen by comparing the user's processes between looks.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// Reads /proc, so it is called with no lock held. Root has no strays: the system's work is its own.
std::vector<Stray> find_strays(const Node& node, const Run& run);

// Adds what was used between the last look and this one to the run's `outside_usec`.
void note_strays(Run& run, const std::vector<Stray>& now);

}  // namespace jobmeter::node
