#pragma once

// A scheduler may remove its cgroup for a job, and with it the count, before any hook can read it.
// The kernel keeps a cgroup that has a child, so jobmeter makes an empty one there: a pin. No
// process ever enters a pin, and each run's has a name of its own.

#include "mom_hook/runs/scheduler.h"

namespace jobmeter::node {

// Makes the pin, and `cgroup` too if the scheduler has not yet. Throws on failure.
void pin(const std::filesystem::path& cgroup, const std::string& run_key);

// Removes the pin. Returns false if the caller must try again later.
bool unpin(const Scheduler& scheduler, const std::filesystem::path& cgroup,
           const std::string& run_key);

// The cgroups that have a pin of the run. Searches every hierarchy.
std::set<std::string> find_pinned(const std::string& run_key);

}  // namespace jobmeter::node
