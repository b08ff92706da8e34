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

// The time that the run's figures cover: for a running job, up to its nodes' latest totals.
std::int64_t covered_s(const CorrectedRun& corrected);

}  // namespace jobmeter
