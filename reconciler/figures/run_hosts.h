#pragma once

// What follows for a run from its hosts' hardware and settings.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "reconciler/figures/run_energy.h"
#include "reconciler/model/listed_hosts.h"

namespace jobmeter {

// Whether it is known that no other job ran on its nodes meanwhile. `listed` may be null. `nodes`
// is in the order of the run's hosts, and may be empty.
bool had_nodes_alone(const Run& run, const ListedHosts* listed, std::span<const RunNode> nodes);

// What one of a run's node records says of the threads there.
struct RecordedThreads {
  std::string host;
  std::int64_t threads_per_core = 1;
  std::optional<std::int64_t> node_slots;
  std::optional<std::int64_t> cores_allowed;
};

struct ThreadSources {
  const ListedHosts& listed;
  std::optional<std::int64_t> cluster_setting;
};

// How many of the CPUs that a run was given make a core. For each host, the scheduler's own list
// decides, else the run's record from there, else the cluster's setting. Nothing if its hosts
// differ.
std::optional<std::int64_t> threads_per_core_of(std::string_view hosts, std::int64_t start_time,
                                                std::span<const RecordedThreads> records,
                                                const ThreadSources& sources);

}  // namespace jobmeter
