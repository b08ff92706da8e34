#include "reconciler/billing/billable_run.h"

#include <algorithm>

#include "common/host_names.h"

namespace jobmeter {

const RecordedNode* BillableRun::recorded_node(std::string_view host) const {
  const std::string name = short_host_name(host);
  auto node = std::ranges::lower_bound(recorded_nodes, name, {}, &RecordedNode::short_name);
  for (; node != recorded_nodes.end() && node->short_name == name; ++node) {
    if (same_but_for_domain(node->host, host)) return &*node;
  }
  return nullptr;
}

}  // namespace jobmeter
