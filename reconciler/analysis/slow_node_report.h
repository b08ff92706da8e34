#pragma once

// A period's slow nodes, the chassis that they share and the runs that they slowed.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/slow_nodes.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {

struct MappedHost {
  std::string host;
  std::string chassis;
};

// By short host name. It overrides what the nodes say.
using ChassisMap = std::multimap<std::string, MappedHost>;

// One for each run and slow node.
struct SlowedRun {
  std::string run_key;
  std::string cluster;
  std::string job_id;
  std::string user;
  std::string host;
  std::int64_t start_time = 0;
  std::int64_t end_time = 0;
  std::int64_t mhz = 0;
  std::optional<std::int64_t> normal_mhz;
};

struct SlowNodeReport {
  std::vector<NodeRank> nodes;    // Slowest first.
  std::vector<SlowedRun> slowed;  // By start.
};

// These point into a report.
struct ChassisGroup {
  std::vector<const NodeRank*> nodes;
  std::vector<const NodeRank*> slow;
};

// Those with the most slow nodes first. A node without a chassis is a group of its own.
std::vector<ChassisGroup> group_by_chassis(const SlowNodeReport& report);

// Of a group that has a slow node.
std::string slow_node_finding(const ChassisGroup& group, const Calendar& calendar);

// A sentence or two for each chassis with several slow nodes, and for each other slow node.
std::vector<std::string> slow_node_findings(const SlowNodeReport& report, const Calendar& calendar);

}  // namespace jobmeter
