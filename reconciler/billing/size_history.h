#pragma once

// When each node's size changed, going by its records, which may come in any order.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "reconciler/billing/node_sizes.h"

namespace jobmeter {

class SizeHistory {
 public:
  using Node = std::pair<std::string, std::string>;  // Cluster and host.

  explicit SizeHistory(const std::vector<NodeSize>& known);

  // Returns false and learns nothing if `time` lies between two records of another size. Only a
  // pass over all records, in order of time, can tell how long the node had this size.
  bool learn(const Node& node, std::int64_t cores, std::int64_t time);

  // All the sizes of each node that anything was learned of.
  std::vector<NodeSize> learned() const;

  // Runs that started from this time on may now have another size.
  std::optional<std::int64_t> changed_since() const { return changed_since_; }
  // If so, earlier runs on the new node may have a size for the first time.
  bool has_new_node() const { return has_new_node_; }

 private:
  std::map<Node, std::vector<NodeSize>> sizes_;  // The earliest first.
  std::set<std::string> short_names_;
  std::set<Node> touched_;
  std::optional<std::int64_t> changed_since_;
  bool has_new_node_ = false;
};

}  // namespace jobmeter
