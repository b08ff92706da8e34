#pragma once

// From a run's counters to its node record.

#include "mom_hook/config/config.h"
#include "mom_hook/runs/run.h"
#include "schema/node_record.h"

namespace jobmeter::node {

struct Usage {
  CpuTime cpu;
  std::int64_t outside_ssh_usec = 0;
  std::optional<std::int64_t> doubtful_usec;
  std::int64_t outside_usec = 0;  // The user's CPU time on this node in no job's cgroup.
  bool lost_a_cgroup = false;
};

Usage read_usage(const Run& run);

// The record as it stands now, without hardware figures. `saved` is the running total of the last
// sample, which is used if a cgroup has been removed since.
NodeRecord make_record(const Config& config, const Run& run, const Usage& usage,
                       const std::optional<NodeRecord>& saved, std::string closed_by);

// Keeps the gaps sorted and distinct.
void add_record_gap(NodeRecord& record, const std::string& gap);

}  // namespace jobmeter::node
