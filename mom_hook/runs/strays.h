#pragma once

// Notices work that no route caught. CPU time that a run's user spends on the node, but in no job's
// cgroup, may be the job's. Two scans of the user's processes show how much that is.

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// Scans /proc, which is slow, so call it outside any lock. Finds nothing for a job of root's, since
// every daemon would be a stray.
std::vector<Stray> find_strays(const Node& node, const Run& run);

// Adds the CPU time that strays have used since the last scan to the run's `outside_usec`.
void note_strays(Run& run, const std::vector<Stray>& now);

}  // namespace jobmeter::node
