#pragma once

// A run's energy, from what its nodes metered and what the scheduler gave it.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schema/node_record.h"

namespace jobmeter {

struct HeldNode {
  std::int64_t cores = 0;                  // 0 if the log does not say.
  std::vector<const NodeRecord*> records;  // Usually one.
};

struct RunEnergy {
  double joules = 0;
  std::string source;  // "measured", "partial" (a lower bound) or "logged".
  std::string meter;   // "rapl", "rapl+nvml", "pbs", ...; several, with commas, if nodes differ.
  std::string scope;   // "node", "cpu_memory", "cpu_memory+gpu", ...; likewise.
  // "exclusive" (all that the meters counted), "shared" (an estimated part of it) or "unknown".
  std::string sharing;

  bool operator==(const RunEnergy&) const = default;
};

// `nodes` has every node of the run, with records or without. Nothing comes back if neither a meter
// nor the log gives a figure.
std::optional<RunEnergy> run_energy(std::span<const HeldNode> nodes, bool exclusive,
                                    std::optional<double> logged_joules);

}  // namespace jobmeter
