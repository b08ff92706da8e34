#pragma once

// Opens and closes runs. The process may be killed between any two steps: it then loses at most
// its own run's figures, and what it leaves behind is finished or marked by the next one.

#include <functional>

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// `run` says who and what; this gives it its time and cgroup, and captures its first process
// if it has one. `has_job_started` tells whether the job has stopped waiting for that.
Run open_run(const Node& node, Run run, const std::function<bool()>& has_job_started);

// Writes the run's record, unless it has been closed already. `closed_by` goes into the record.
void close_run(const Node& node, const Run& run, const std::string& closed_by);

// Writes records that their closer could not, and removes cgroups that have become empty.
void finish_closed_runs(const Node& node);

}  // namespace jobmeter::node
