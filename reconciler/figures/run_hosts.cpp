#include "reconciler/figures/run_hosts.h"

#include <algorithm>
#include <vector>

#include "reconciler/model/hosts.h"
#include "reconciler/model/threads.h"

namespace jobmeter {
namespace {

std::optional<std::int64_t> recorded_slots(const RunNode& node) {
  std::optional<std::int64_t> slots;
  for (const NodeRecord* record : node.records)
    slots = std::max(slots, record->hardware.node_slots);
  return slots > 0 ? slots : std::nullopt;
}

// A node knows its hardware, but not whether the scheduler hands out threads or whole cores. That
// shows in the CPUs that the run held there, against the cores that it had for them.
std::optional<std::int64_t> threads_shown_by(const RecordedThreads& record, std::int64_t cpus) {
  const std::int64_t threads = record.threads_per_core;
  if (threads < 1 || threads > kMostThreadsPerCore) return std::nullopt;
  if (threads == 1) return 1;
  const std::int64_t node_cores = record.node_slots.value_or(0) / threads;
  if (node_cores > 0 && cpus > node_cores) return threads;
  if (cpus % threads == 0 && record.cores_allowed == cpus / threads) return threads;
  return record.cores_allowed == cpus && cpus < node_cores ? std::optional(1) : std::nullopt;
}

}  // namespace

bool had_nodes_alone(const Run& run, const ListedHosts* listed, std::span<const RunNode> nodes) {
  constexpr std::int64_t kLongestUnnoticedPauseS = 1;
  // Other jobs run where one is suspended.
  if (run.end_time - run.start_time > run.walltime_s + kLongestUnnoticedPauseS) return false;
  if (run.exclusive) return true;
  const std::vector<HostCores> hosts = hosts_in(run.hosts);
  __int128 all_cpus = 0;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const ListedHost* host =
        listed != nullptr ? listed->at(hosts[i].host, run.start_time) : nullptr;
    if (host != nullptr && host->is_oversubscribed) return false;
    const auto cpus = host != nullptr    ? std::optional(host->cpus)
                      : i < nodes.size() ? recorded_slots(nodes[i])
                                         : std::nullopt;
    if (!cpus) return false;
    all_cpus += *cpus;
  }
  // The log may not say how its CPUs were spread, so only the sums are compared.
  return !hosts.empty() && run.core_count.value_or(0) >= all_cpus;
}

std::optional<std::int64_t> threads_per_core_of(std::string_view hosts, std::int64_t start_time,
                                                std::span<const RecordedThreads> records,
                                                const ThreadSources& sources) {
  const HostList held(hosts);
  std::vector<std::optional<std::int64_t>> threads(held.all().size());
  for (const RecordedThreads& record : records) {
    if (const auto place = held.find(record.host)) {
      threads[*place] =
          std::max(threads[*place], threads_shown_by(record, held.all()[*place].cores));
    }
  }
  for (std::size_t i = 0; i < threads.size(); ++i) {
    const ListedHost* listed = sources.listed.at(held.all()[i].host, start_time);
    if (listed != nullptr && listed->threads_per_core) threads[i] = listed->threads_per_core;
    if (!threads[i]) threads[i] = sources.cluster_setting;
    if (threads[i] != threads[0]) return std::nullopt;
  }
  return threads.empty() ? sources.cluster_setting : threads[0];
}

}  // namespace jobmeter
