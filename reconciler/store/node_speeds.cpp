#include "reconciler/store/node_speeds.h"

#include <map>

#include "reconciler/model/hosts.h"
#include "reconciler/store/query.h"

namespace jobmeter {

std::vector<NodeSpeeds> load_node_speeds(const Database& database, Period period,
                                         std::int64_t past_begin,
                                         const std::optional<std::string>& cluster) {
  Query query(database, R"(
      SELECT c.name, n.host, n.cpu_model, n.chassis, r.end_time >= ?1,
             n.id, n.opened_ms / 1000, n.closed_ms / 1000, n.cpu_usec, n.cpu_mhz,
             ifnull(n.cpu_mhz_busy_usec, n.cpu_usec),
             n.min_mhz, n.base_mhz, n.limit_mhz, n.throttle_events, n.power_limit_w
      FROM run AS r
      JOIN node_record AS n ON n.run_id = r.id
      JOIN cluster AS c ON c.id = r.cluster_id
      WHERE r.end_time >= ?2 AND r.end_time < ?3 AND c.name = ifnull(?4, c.name)
      ORDER BY n.closed_ms, r.run_key, n.opened_ms)");
  query.with(period.begin, past_begin, period.end, cluster);
  std::map<std::pair<std::string, std::string>, NodeSpeeds> by_name;
  NodeSpeeds row;
  bool in_period = false;
  while (query.next(row.cluster, row.host, row.model, row.chassis, in_period)) {
    SpeedSample sample;
    query.read(sample.record_id, sample.opened_s, sample.closed_s, sample.cpu_usec, sample.mhz,
               sample.busy_usec, sample.min_mhz, sample.base_mhz, sample.limit_mhz,
               sample.throttle_events, sample.power_limit_w);
    row.host = short_host_name(row.host);
    NodeSpeeds& node = by_name.try_emplace({row.cluster, row.host}, row).first->second;
    // New hardware under an old name has no past.
    if (row.model && row.model != node.model) node = row;
    if (row.chassis) node.chassis = row.chassis;
    if (in_period) ++node.runs;
    if (sample.mhz == 0 || sample.busy_usec == 0) continue;
    if (in_period) {
      node.samples.push_back(sample);
    } else if (is_steady(sample)) {
      node.past.add(sample);
    }
  }
  std::vector<NodeSpeeds> nodes;
  for (auto& [name, node] : by_name) {
    if (node.runs > 0) nodes.push_back(std::move(node));
  }
  return nodes;
}

std::vector<SlowedRun> load_slowed_runs(const Database& database,
                                        const std::vector<NodeRank>& nodes) {
  Query query(database, R"(
      SELECT r.run_key, r.job_id, r.user, r.start_time, r.end_time
      FROM node_record AS n JOIN run AS r ON r.id = n.run_id WHERE n.id = ?)");
  std::vector<SlowedRun> runs;
  for (const NodeRank& node : nodes) {
    for (const SlowSample& sample : node.slowed) {
      SlowedRun& run = runs.emplace_back(SlowedRun{.cluster = node.cluster,
                                                   .host = node.host,
                                                   .mhz = sample.mhz,
                                                   .normal_mhz = sample.normal_mhz});
      query.with(sample.record_id)
          .next(run.run_key, run.job_id, run.user, run.start_time, run.end_time);
    }
  }
  return runs;
}

}  // namespace jobmeter
