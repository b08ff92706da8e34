#pragma once

// Processes that outlive their run are left alive, and their cgroups go once they are empty.
// Both functions need Lock::kRuns.

#include "mom_hook/runs/store.h"

namespace jobmeter::node {

// Work in a closed run's cgroups may be an open run's, sent over an ssh connection that was kept.
// Gives that user's open runs a gap if there was any since the last call.
void note_leftover_work(const RunStore& store, const std::string& user);

// Removes the cgroup if it is empty, after adding its count to each open run that lists it.
// Returns whether it has gone.
bool retire_cgroup(const RunStore& store, const std::string& user,
                   const std::filesystem::path& cgroup);

}  // namespace jobmeter::node
