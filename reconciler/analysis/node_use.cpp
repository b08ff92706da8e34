#include "reconciler/analysis/node_use.h"

#include <algorithm>

#include "reconciler/figures/matching.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {

std::int64_t covered_s(const CorrectedRun& corrected) {
  if (!corrected.is_running || corrected.records.empty()) return corrected.run.walltime_s;
  std::int64_t longest_ms = 0;
  for (const NodeRecord& record : corrected.records)
    longest_ms = std::max(longest_ms, record.closed_ms - record.opened_ms);
  return longest_ms / 1000;
}

std::vector<NodeUse> node_uses(const CorrectedRun& corrected) {
  const HostList hosts(corrected.run.hosts);
  std::vector<NodeUse> nodes;
  for (const HostCores& host : hosts.all()) nodes.push_back({std::string(host.host), host.cores});
  for (const NodeRecord& record : corrected.records) {
    const auto place = hosts.find(record.host);
    // The records come in the order of their hosts.
    if (!place && (nodes.size() == hosts.all().size() || nodes.back().host != record.host))
      nodes.push_back({record.host});
    NodeUse& node = place ? nodes[*place] : nodes.back();
    const bool is_whole =
        record.gaps.empty() && (corrected.is_running || !is_running_total(record));
    node.is_complete = is_whole && (node.is_complete || node.records.empty());
    node.records.push_back(&record);
    const std::int64_t seconds = corrected.is_running ? (record.closed_ms - record.opened_ms) / 1000
                                                      : corrected.run.walltime_s;
    if (seconds > 0)
      node.busy_cpus = node.busy_cpus.value_or(0) +
                       static_cast<double>(record.cpu_usec) / 1e6 / static_cast<double>(seconds);
  }
  return nodes;
}

}  // namespace jobmeter
