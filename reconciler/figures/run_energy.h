#pragma once

// A run's energy, from what its nodes metered and what the scheduler gave it.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reconciler/model/figures.h"
#include "schema/node_record.h"

namespace jobmeter {

struct RunNode {
  std::int64_t cores = 0;                  // 0 if the log does not say.
  std::vector<const NodeRecord*> records;  // Usually one.
};

// `nodes` has every node of the run, with records or without. Nothing comes back if neither a meter
// nor the log gives a figure.
std::optional<RunEnergy> run_energy(std::span<const RunNode> nodes, bool exclusive,
                                    std::optional<double> logged_joules,
                                    std::string_view scheduler);

}  // namespace jobmeter
