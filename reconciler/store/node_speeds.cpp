#include "reconciler/store/node_speeds.h"

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

void for_each_speed_record(const Database& database, Period ended,
                           const std::optional<std::string>& cluster,
                           const std::function<void(const SpeedRecord&)>& visit) {
  Query query(database, R"(
      SELECT c.name, n.host, n.cpu_model, n.chassis, r.id, r.end_time,
             n.opened_ms / 1000, n.closed_ms / 1000, n.cpu_usec, n.cpu_mhz,
             ifnull(n.cpu_mhz_busy_usec, n.cpu_usec),
             n.min_mhz, n.base_mhz, n.limit_mhz, n.throttle_events, n.power_limit_w
      FROM run AS r
      JOIN run_record AS l ON l.run_id = r.id
      JOIN node_record AS n ON n.id = l.record_id
      JOIN cluster AS c ON c.id = r.cluster_id
      WHERE r.end_time >= ? AND r.end_time < ? AND c.name = ifnull(?, c.name)
      ORDER BY n.closed_ms, r.run_key, n.opened_ms)");
  query.with(ended.begin, ended.end, cluster);
  SpeedRecord record;
  SpeedSample& sample = record.sample;
  while (query.next(record.cluster, record.host, record.model, record.chassis, sample.run_id,
                    record.end_time, sample.opened_s, sample.closed_s, sample.cpu_usec, sample.mhz,
                    sample.busy_usec, sample.min_mhz, sample.base_mhz, sample.limit_mhz,
                    sample.throttle_events, sample.power_limit_w)) {
    visit(record);
  }
}

std::vector<SlowedRun> load_slowed_runs(const Database& database,
                                        const std::vector<NodeRank>& nodes) {
  Query query(database, "SELECT run_key, job_id, user, start_time, end_time FROM run WHERE id = ?");
  std::vector<SlowedRun> runs;
  for (const NodeRank& node : nodes) {
    for (const SlowSample& sample : node.slowed) {
      SlowedRun& run = runs.emplace_back(SlowedRun{.cluster = node.cluster,
                                                   .host = node.host,
                                                   .mhz = sample.mhz,
                                                   .normal_mhz = sample.normal_mhz});
      query.with(sample.run_id)
          .next(run.run_key, run.job_id, run.user, run.start_time, run.end_time);
    }
  }
  return runs;
}

void for_each_recorded_host(
    const Database& database, Period ended,
    const std::function<void(const std::string& cluster, const std::string& host)>& visit) {
  Query query(database, R"(
      SELECT DISTINCT (SELECT name FROM cluster WHERE id = r.cluster_id), n.host FROM run AS r
      JOIN run_record AS l ON l.run_id = r.id JOIN node_record AS n ON n.id = l.record_id
      WHERE r.end_time >= ? AND r.end_time < ?)");
  query.with(ended.begin, ended.end);
  for (std::string cluster, host; query.next(cluster, host);) visit(cluster, host);
}

}  // namespace jobmeter
