#pragma once

// Opens and closes runs. A hook may be killed between any two steps. Only its own run's figures can
// then be lost, and the next hook or sample finishes the work or adds a gap.

#include <functional>

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// Gives `run` its opening time and cgroup, stores it, and captures its first process, if any. If
// `has_job_started` by then, the hook has timed out and the run gets the gap late_capture.
Run open_run(const Node& node, Run run, const std::function<bool()>& has_job_started);

// Writes the run's record, unless it has been closed already. `closed_by` goes into the record.
void close_run(const Node& node, const Run& run, const std::string& closed_by);

// Writes the records that close_run() could not, as on a full disk, and removes cgroups that have
// become empty.
void finish_closed_runs(const Node& node);

}  // namespace jobmeter::node
