#pragma once

// Processes that outlive their run are left alive, and their cgroups go once they are empty.
// Both functions need Lock::kRuns.

#include "mom_hook/runs/store.h"

namespace jobmeter::node {

// Gives the user's open runs a gap if the cgroups of the user's closed runs have used CPU time
// since the last call. A new job may be working there, over an old job's ssh connection.
void note_leftover_work(const RunStore& store, const std::string& user);

// Removes the cgroup if it is empty. An ssh session's CPU time is first added to each open run that
// lists the session. Returns whether the cgroup has gone.
bool retire_cgroup(const RunStore& store, const std::string& user,
                   const std::filesystem::path& cgroup);

}  // namespace jobmeter::node
