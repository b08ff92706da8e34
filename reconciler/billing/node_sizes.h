#pragma once

// How many cores each node has, for runs that pay for whole nodes.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/host_names.h"
#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/dates.h"

namespace jobmeter {

struct NodeSize {
  std::string cluster;  // Empty for all.
  std::string host;
  std::int64_t cores = 0;
  std::int64_t since = kAllTime.begin;
  bool imported = true;  // Or else first seen in a node record at that time.
};

class NodeSizes {
 public:
  NodeSizes() = default;
  explicit NodeSizes(const std::vector<NodeSize>& sizes);

  // From the imported list, else the run's own record, else the node's other records.
  std::optional<std::int64_t> cores_of(std::string_view host, const BillableRun& run) const;

 private:
  std::map<std::string, std::vector<NodeSize>> by_host_;  // The earliest first.
};

}  // namespace jobmeter
