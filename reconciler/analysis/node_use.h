#pragma once

// What a run did on each of its nodes.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

struct NodeUse {
  std::string host;
  std::optional<std::int64_t> cores;       // None if the log does not list it.
  std::vector<const NodeRecord*> records;  // They point into the run's records.
  std::optional<double> busy_cpus;         // On average.
  bool is_complete = false;
};

// In the log's order, and then any others that have a record.
std::vector<NodeUse> node_uses(const CorrectedRun& corrected);

struct GpuCounts {
  std::int64_t held = 0;
  std::int64_t watched = 0;  // Each by itself.
  std::int64_t idle = 0;     // Throughout.
};

GpuCounts count_gpus(const CorrectedRun& corrected);

// The part of the record's time, from 0 to 1, in which that GPU was busy.
std::optional<double> busy_share(const OneGpu& gpu, const NodeRecord& record);

// The time that the run's figures cover: for a running job, up to its nodes' latest totals.
std::int64_t covered_s(const CorrectedRun& corrected);

}  // namespace jobmeter
