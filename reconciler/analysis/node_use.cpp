#include "reconciler/analysis/node_use.h"

#include <algorithm>
#include <map>

#include "reconciler/figures/matching.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {

namespace {

// A node's totals go on while the job is suspended.
std::int64_t running_s_in(const Run& run, std::int64_t open_s) {
  return std::min(open_s, run.suspension.running_s_at(open_s, 0));
}

}  // namespace

std::int64_t covered_s(const CorrectedRun& corrected) {
  if (!corrected.is_running || corrected.records.empty()) return corrected.run.walltime_s;
  std::int64_t longest_ms = 0;
  for (const NodeRecord& record : corrected.records)
    longest_ms = std::max(longest_ms, record.closed_ms - record.opened_ms);
  return running_s_in(corrected.run, longest_ms / 1000);
}

GpuCounts count_gpus(const CorrectedRun& corrected) {
  // A node that opened the run twice has a record for each part.
  std::map<std::pair<std::string_view, std::string_view>, bool> is_idle;
  for (const NodeRecord& record : corrected.records) {
    for (const OneGpu& gpu : record.hardware.each_gpu) {
      const auto share = busy_share(gpu, record);
      if (!share) continue;
      is_idle.try_emplace({record.host, gpu.gpu}, true).first->second &=
          100 * *share <= kIdleGpuPercent;
    }
  }
  return {.held = std::max(corrected.run.gpu_count.value_or(0), std::ssize(is_idle)),
          .watched = std::ssize(is_idle),
          .idle = std::ranges::count_if(is_idle, [](const auto& gpu) { return gpu.second; })};
}

std::optional<double> busy_share(const OneGpu& gpu, const NodeRecord& record) {
  const std::int64_t open_ms = record.closed_ms - record.opened_ms;
  if (!gpu.busy_usec || open_ms <= 0) return std::nullopt;
  return std::min(static_cast<double>(*gpu.busy_usec) / 1000 / static_cast<double>(open_ms), 1.0);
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
    const bool is_whole = corrected.is_running ? !has_gaps_so_far(record)
                                               : record.gaps.empty() && !is_running_total(record);
    node.is_complete = is_whole && (node.is_complete || node.records.empty());
    node.records.push_back(&record);
    const std::int64_t seconds =
        corrected.is_running
            ? running_s_in(corrected.run, (record.closed_ms - record.opened_ms) / 1000)
            : corrected.run.walltime_s;
    if (seconds > 0)
      node.busy_cpus = node.busy_cpus.value_or(0) +
                       static_cast<double>(record.cpu_usec) / 1e6 / static_cast<double>(seconds);
  }
  return nodes;
}

}  // namespace jobmeter
