#pragma once

// Brings processes into a run's count. A new cgroup is made below the one that the process is in,
// so the process keeps its CPU, memory and other limits.

#include "mom_hook/cgroups/hierarchy.h"
#include "mom_hook/runs/node.h"

namespace jobmeter::node {

const Hierarchy& hierarchy_of(const Run& run);

// Throws if the process has gone.
std::filesystem::path current_cgroup(const Hierarchy& hierarchy, pid_t pid);

// Nothing if the process has gone or is exiting: cgroup v1 shows an exiting process in the root.
std::optional<std::filesystem::path> living_cgroup_of(const Hierarchy& hierarchy,
                                                      const ProcessId& process);

// Whether jobmeter made this cgroup or one above it, for any run.
bool is_jobmeter_cgroup(const std::filesystem::path& cgroup);

// The config's `cgroup_parent` if it lies in `hierarchy`, else `current`.
std::filesystem::path parent_for_new_cgroup(const Config& config, const Hierarchy& hierarchy,
                                            const std::filesystem::path& current);

// Fills in `hierarchy` and `counters` for a run that is about to open. Counters that the hook has
// already named, as Slurm's does, only get their baseline. Makes no cgroup.
void choose_first_counter(const Node& node, Run& run);

// Makes the run count `process` from now on. Throws if the process cannot be moved, or is the
// scheduler's daemon.
void capture(const Node& node, const Run& run, const ProcessId& process, Patience patience = {});

}  // namespace jobmeter::node
