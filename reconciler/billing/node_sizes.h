#pragma once

// How many cores each node has, for runs that pay for whole nodes, and its class.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/host_names.h"
#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/dates.h"
#include "reconciler/model/names.h"

namespace jobmeter {

// An imported list, the node's own records, or the scheduler's list of its nodes.
enum class SizeSource : std::uint8_t { kImported, kRecorded, kScheduler };
inline constexpr std::array kSizeSourceNames = {"imported", "recorded", "scheduler"};
template <>
inline constexpr Names kNames<SizeSource> = kSizeSourceNames;

struct NodeSize {
  std::string cluster;  // Empty for all.
  std::string host;
  std::int64_t cores = 0;  // 0 if the list gives only a class or a last day.
  std::int64_t since = kAllTime.begin;
  SizeSource source = SizeSource::kImported;
  std::string node_class;
  std::int64_t last_seen = 0;         // When the last of its records was opened.
  std::int64_t until = kAllTime.end;  // When it left the cluster.
};

class NodeSizes {
 public:
  NodeSizes() = default;
  explicit NodeSizes(const std::vector<NodeSize>& sizes);

  // The size that the imported list gives the host when the run starts.
  std::optional<std::int64_t> listed_cores(std::string_view host, const BillableRun& run) const;
  // From the run's own record, else the node's other records, else the scheduler's list.
  std::optional<std::int64_t> recorded_cores(std::string_view host, const BillableRun& run) const;

  // The class of the run's first node. Empty if the list gives none, and nothing if that node is
  // unknown.
  std::optional<std::string_view> class_of(const BillableRun& run) const;
  // The smallest size that any node of the cluster has had.
  std::optional<std::int64_t> least_cores(std::string_view cluster) const;

 private:
  const NodeSize* entry_for(std::string_view host, const BillableRun& run, SizeSource source) const;

  std::map<std::string, std::vector<NodeSize>> by_short_name_;  // The earliest first.
};

}  // namespace jobmeter
