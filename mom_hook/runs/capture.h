#pragma once

// Brings processes into a run's count. A new cgroup is made below the one that the process is in,
// so every limit that it had still holds.

#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/runs/node.h"

namespace jobmeter::node {

const Hierarchy& hierarchy_of(const Run& run);

// Throws if the process has gone.
std::filesystem::path current_cgroup(const Hierarchy& hierarchy, pid_t pid);

// Nothing if the process has gone or is exiting, when cgroup v1 shows it in the root.
std::optional<std::filesystem::path> living_cgroup_of(const Hierarchy& hierarchy,
                                                      const ProcessId& process);

// Whether jobmeter made this cgroup or one above it, for any run.
bool is_jobmeter_cgroup(const std::filesystem::path& cgroup);

// `cgroup_parent` where that is set and lies in this hierarchy, else `current`.
std::filesystem::path parent_for_new_cgroup(const Config& config, const Hierarchy& hierarchy,
                                            const std::filesystem::path& current);

// Picks the hierarchy and the first counter of a run that is about to open, unless its hook has
// named cgroups of the scheduler's. Touches nothing.
void choose_first_counter(const Node& node, Run& run);

// Makes the run count `process` from now on. Throws if it cannot, and for the scheduler's daemon.
void capture(const Node& node, const Run& run, const ProcessId& process, Patience patience = {});

}  // namespace jobmeter::node
