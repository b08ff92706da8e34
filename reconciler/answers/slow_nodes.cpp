#include "reconciler/answers/slow_nodes.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "reconciler/model/hosts.h"
#include "reconciler/store/node_speeds.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {

SlowNodeReport slow_node_report(const Database& database, Period period,
                                const std::optional<std::string>& cluster,
                                const ChassisMap& chassis_map) {
  constexpr std::int64_t kPastS = 90 * kDayS;
  const Period with_past{
      latest_days_of(database, {period.begin - kPastS, period.begin}, kMostRunsOfNodes / 2).begin,
      period.end};
  std::map<std::string, NodeNames> names;
  for_each_recorded_host(
      database, with_past,
      [&](const std::string& of_cluster, const std::string& host) { names[of_cluster].add(host); });
  std::map<std::pair<std::string, std::string>, NodeSpeeds> by_name;
  for_each_speed_record(database, with_past, cluster, [&](const SpeedRecord& record) {
    const std::string host = names[record.cluster].name_of(record.host);
    by_name.try_emplace({record.cluster, host}, NodeSpeeds{record.cluster, host})
        .first->second.add(record, record.end_time >= period.begin);
  });
  std::vector<NodeSpeeds> speeds;
  for (auto& [name, node] : by_name) {
    const auto [first, last] = chassis_map.equal_range(short_host_name(node.host));
    for (auto mapped = first; mapped != last; ++mapped) {
      if (same_but_for_domain(mapped->second.host, node.host))
        node.chassis = mapped->second.chassis;
    }
    if (node.runs > 0) speeds.push_back(std::move(node));
  }
  SlowNodeReport report{.nodes = rank_nodes(speeds)};
  report.slowed = load_slowed_runs(database, report.nodes);
  std::sort(report.slowed.begin(), report.slowed.end(), [](const auto& one, const auto& other) {
    return std::tie(one.start_time, one.run_key, one.host) <
           std::tie(other.start_time, other.run_key, other.host);
  });
  return report;
}

}  // namespace jobmeter
