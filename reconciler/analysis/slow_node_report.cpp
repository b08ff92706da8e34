#include "reconciler/analysis/slow_node_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

std::string slow_node_evidence(const std::vector<const NodeRank*>& slow) {
  std::optional<std::int64_t> events;
  const NodeRank* capped = nullptr;
  const NodeRank* limited = nullptr;
  for (const NodeRank* node : slow) {
    events = std::max(events, node->throttle_events);
    if (node->power_limit_w && node->power_limit_w < node->peer_power_limit_w) capped = node;
    if (node->limit_mhz && node->limit_mhz < node->peer_mhz) limited = node;
  }
  std::string text;
  if (events > 0) text += fmt::format(" One run saw {} throttle events.", *events);
  if (capped != nullptr) {
    text += fmt::format(" The power limit of {} is {} W, against {} W on its peers.", capped->host,
                        *capped->power_limit_w, *capped->peer_power_limit_w);
  }
  if (limited != nullptr) {
    text += fmt::format(" The kernel limits {} to {} MHz.", limited->host, *limited->limit_mhz);
  }
  return text;
}

}  // namespace

std::string slow_node_finding(const ChassisGroup& group, const Calendar& calendar) {
  const NodeRank& first = *group.slow.front();
  std::vector<std::string> hosts;
  std::int64_t since = *first.slow_since;
  bool may_be_longer = false;
  std::int64_t lowest = *first.mhz;
  std::int64_t highest = *first.mhz;
  for (const NodeRank* node : group.slow) {
    hosts.push_back(node->host);
    since = std::min(since, *node->slow_since);
    may_be_longer = may_be_longer || node->may_be_slow_longer;
    lowest = std::min(lowest, *node->mhz);
    highest = std::max(highest, *node->mhz);
  }
  std::sort(hosts.begin(), hosts.end());
  const std::string how = fmt::format(
      "since {}{}, at {} MHz: {}.{}", calendar.date_time(since), may_be_longer ? " or earlier" : "",
      lowest == highest ? std::to_string(lowest) : fmt::format("{} to {}", lowest, highest),
      first.reason, slow_node_evidence(group.slow));
  if (hosts.size() == 1) return fmt::format("Node {} is slow {}", first.host, how);
  return fmt::format(
      "Chassis {}: {} of {} nodes ({}) are slow {} Check its power supplies and fans.",
      *first.chassis, hosts.size(), group.nodes.size(), first_few(hosts), how);
}

std::vector<ChassisGroup> group_by_chassis(const SlowNodeReport& report) {
  std::vector<ChassisGroup> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const NodeRank& node : report.nodes) {
    std::size_t place = groups.size();
    if (node.chassis)
      place = places.try_emplace({node.cluster, *node.chassis}, place).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].nodes.push_back(&node);
    if (node.status == NodeStatus::kSlow) groups[place].slow.push_back(&node);
  }
  std::stable_sort(groups.begin(), groups.end(), [](const auto& one, const auto& other) {
    return one.slow.size() > other.slow.size();
  });
  return groups;
}

std::vector<std::string> slow_node_findings(const SlowNodeReport& report,
                                            const Calendar& calendar) {
  std::vector<std::string> findings;
  for (const ChassisGroup& group : group_by_chassis(report)) {
    if (!group.slow.empty()) findings.push_back(slow_node_finding(group, calendar));
  }
  return findings;
}

}  // namespace jobmeter
