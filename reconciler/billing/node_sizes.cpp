#include "reconciler/billing/node_sizes.h"

#include <algorithm>
#include <tuple>

#include "reconciler/model/hosts.h"

namespace jobmeter {

NodeSizes::NodeSizes(const std::vector<NodeSize>& sizes) {
  for (const NodeSize& size : sizes) by_host_[short_host_name(size.host)].push_back(size);
  for (auto& [host, history] : by_host_) {
    std::ranges::sort(history, {}, [](const NodeSize& size) {
      return std::tie(size.since, size.cluster, size.cores);
    });
  }
}

std::optional<std::int64_t> NodeSizes::cores_of(std::string_view host,
                                                const BillableRun& run) const {
  const std::string name = short_host_name(host);
  std::optional<std::int64_t> imported;
  std::optional<std::int64_t> seen;
  if (const auto history = by_host_.find(name); history != by_host_.end()) {
    for (const NodeSize& size : history->second) {
      if (!size.cluster.empty() && size.cluster != run.cluster) continue;
      const bool in_force = size.since <= run.start_time;
      if (size.imported && in_force) imported = size.cores;
      // The first size seen also serves for the runs from before the hook was installed.
      if (!size.imported && (in_force || !seen)) seen = size.cores;
    }
  }
  if (imported) return imported;
  const auto own = std::ranges::lower_bound(run.recorded_nodes, name, {}, &RecordedNode::host);
  return own != run.recorded_nodes.end() && own->host == name && own->slots ? own->slots : seen;
}

}  // namespace jobmeter
