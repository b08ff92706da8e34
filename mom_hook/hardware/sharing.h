#pragma once

// How the energy of one interval is split among the runs that were open in it.

#include <cstdint>
#include <span>
#include <vector>

namespace jobmeter::node {

struct Claim {
  std::int64_t cpu_usec = 0;
  std::int64_t gpu_uj = 0;  // Of the run's GPUs, if the meter includes them.
};

// The parts add up to the metered energy exactly.
struct EnergySplit {
  std::vector<std::int64_t> active_uj;  // For each claim.
  std::int64_t idle_uj = 0;
  std::int64_t unclaimed_uj = 0;  // Work outside any run, and rounding.
};

// A GPU's energy goes first, to the run that has the GPU. Of the rest, up to `idle_uj` is idle, and
// what remains goes by each run's part of `node_busy_usec`.
EnergySplit split_energy(std::int64_t metered_uj, std::int64_t idle_uj, std::int64_t node_busy_usec,
                         std::span<const Claim> claims);

}  // namespace jobmeter::node
