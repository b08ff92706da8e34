#pragma once

// A run's peak memory and GPU use, from its nodes' records or else its log.

#include <span>

#include "reconciler/figures/run_energy.h"

namespace jobmeter {

// `nodes` is empty if no node has a record.
void add_peak_memory(const Run& run, std::span<const RunNode> nodes, Figures& figures);
// Call once the CPU time and the peak are set.
void add_needed_memory(const Run& run, const LogRules& rules, std::span<const RunNode> nodes,
                       Figures& figures);
void add_gpu_use(std::span<const RunNode> nodes, Figures& figures);

}  // namespace jobmeter
