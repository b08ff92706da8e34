#include "reconciler/billing/size_history.h"

#include <algorithm>

namespace jobmeter {

SizeHistory::SizeHistory(const std::vector<NodeSize>& known) {
  for (const NodeSize& size : known) {
    if (size.source != SizeSource::kRecorded) continue;
    sizes_[{size.cluster, size.host}].push_back(size);
    short_names_.insert(short_host_name(size.host));
  }
  for (auto& [node, sizes] : sizes_) std::ranges::sort(sizes, {}, &NodeSize::since);
}

bool SizeHistory::learn(const Node& node, std::int64_t cores, std::int64_t time) {
  std::vector<NodeSize>& sizes = sizes_[node];
  const auto next = std::ranges::upper_bound(sizes, time, {}, &NodeSize::since);
  const bool is_first = next == sizes.begin();
  if (!is_first && time <= next[-1].last_seen) return next[-1].cores == cores;
  touched_.insert(node);
  if (!is_first && next[-1].cores == cores) {
    next[-1].last_seen = time;
    return true;
  }
  // A node's first size also serves the runs before it, and those on a node of the same short name.
  const bool is_new = sizes.empty() && short_names_.insert(short_host_name(node.second)).second;
  const bool moves_next = next != sizes.end() && next->cores == cores;
  has_new_node_ = has_new_node_ || is_new;
  changed_since_ = std::min(changed_since_.value_or(time),
                            is_first && !is_new && !moves_next ? kAllTime.begin : time);
  if (moves_next) {
    next->since = time;
  } else {
    sizes.insert(next, {node.first, node.second, cores, time, SizeSource::kRecorded, "", time});
  }
  return true;
}

std::vector<NodeSize> SizeHistory::learned() const {
  std::vector<NodeSize> all;
  for (const Node& node : touched_) std::ranges::copy(sizes_.at(node), std::back_inserter(all));
  return all;
}

}  // namespace jobmeter
