#include "mom_hook/hardware/sharing.h"

#include <algorithm>

namespace jobmeter::node {
namespace {

std::int64_t fraction_of(std::int64_t amount, std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<std::int64_t>(__int128{amount} * part / whole);
}

}  // namespace

EnergySplit split_energy(std::int64_t metered_uj, std::int64_t idle_uj, std::int64_t node_busy_usec,
                         std::span<const Claim> claims) {
  Claim all;
  for (const Claim& claim : claims) {
    all.cpu_usec += claim.cpu_usec;
    all.gpu_uj += claim.gpu_uj;
  }
  // Claims come from other counters, read at other moments, so they may exceed the node's totals.
  const std::int64_t gpu_uj = std::min(all.gpu_uj, metered_uj);
  const std::int64_t busy_usec = std::max(all.cpu_usec, node_busy_usec);

  EnergySplit split{.idle_uj = std::min(idle_uj, metered_uj - gpu_uj)};
  const std::int64_t cpu_uj = metered_uj - gpu_uj - split.idle_uj;
  split.unclaimed_uj = gpu_uj + cpu_uj;
  for (const Claim& claim : claims) {
    split.active_uj.push_back(fraction_of(gpu_uj, claim.gpu_uj, all.gpu_uj) +
                              fraction_of(cpu_uj, claim.cpu_usec, busy_usec));
    split.unclaimed_uj -= split.active_uj.back();
  }
  return split;
}

}  // namespace jobmeter::node
