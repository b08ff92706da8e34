#include "reconciler/store/run_threads.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "reconciler/figures/matching.h"
#include "reconciler/store/node_records.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

constexpr std::string_view kRecordedThreadsColumns =
    "n.host, n.threads_per_core, n.node_slots, n.cores_allowed";

void read_recorded_threads(Query& query, std::vector<RecordedThreads>& records) {
  for (RecordedThreads one;
       query.next(one.host, one.threads_per_core, one.node_slots, one.cores_allowed);)
    records.push_back(one);
}

}  // namespace

std::optional<std::int64_t> threads_setting(const Database& database, const Cluster& cluster) {
  return Query(database, "SELECT threads_per_core FROM cluster WHERE id = ?")
      .with(cluster.id)
      .single<std::int64_t>();
}

void save_threads_setting(Database& database, const Cluster& cluster,
                          std::optional<std::int64_t> threads_per_core) {
  Query(database, "UPDATE cluster SET threads_per_core = ? WHERE id = ?")
      .run_with(threads_per_core, cluster.id);
}

bool may_have_recorded_threads(const Database& database, const Cluster& cluster) {
  Query any(database, R"(
      SELECT 1 FROM node_record WHERE cluster_id = ?1 UNION ALL SELECT 1 FROM run_threads
      UNION ALL SELECT 1 FROM running_threads WHERE cluster_id = ?1)");
  return any.with(cluster.id).single<int>().has_value();
}

void store_threads_of_days(Database& database, const Cluster& cluster,
                           std::span<const std::int64_t> days, const ThreadsRule& rule) {
  Query runs(database, fmt::format(R"(
      SELECT id, hosts, queue, start_time, end_time, {} FROM run AS r
      WHERE end_time >= ? AND end_time < ? AND cluster_id = ?)",
                                   kThreadsOfRun));
  Query records_of_run(database, fmt::format("SELECT {} FROM {} WHERE n.threads_per_core > 0",
                                             kRecordedThreadsColumns, kRecordsOfRun));
  Query set(database, "REPLACE INTO run_threads VALUES (?, ?)");
  Query clear(database, "DELETE FROM run_threads WHERE run_id = ?");
  Query clear_queues(database,
                     "DELETE FROM queue_threads WHERE cluster_id = ? AND end_time / 86400 = ?");
  Query set_queue(database, R"(
      INSERT INTO queue_threads VALUES (?1, ?2, ?3, ?4)
      ON CONFLICT (cluster_id, queue) DO UPDATE SET end_time = ?3, threads = ?4 WHERE end_time < ?3)");
  std::vector<RecordedThreads> records;
  for (const std::int64_t day : days) {
    std::map<std::string, std::pair<std::int64_t, std::int64_t>> last_by_queue;
    std::string_view hosts;
    std::string queue;
    std::optional<std::int64_t> stored;
    runs.with(day * kDayS, (day + 1) * kDayS, cluster.id);
    for (std::int64_t id = 0, start = 0, end = 0;
         runs.next(id, hosts, queue, start, end, stored);) {
      records.clear();
      read_recorded_threads(records_of_run.with(id), records);
      const auto threads = rule(hosts, start, records);
      if (threads != stored) threads ? set.run_with(id, threads) : clear.run_with(id);
      if (!threads) continue;
      auto& last = last_by_queue[queue];
      last = std::max(last, std::pair(end, *threads));
    }
    clear_queues.run_with(cluster.id, day);
    for (const auto& [name, last] : last_by_queue)
      set_queue.run_with(cluster.id, name, last.first, last.second);
  }
}

void store_threads_of_running(Database& database, const Cluster& cluster, const ThreadsRule& rule) {
  Query jobs(database, fmt::format(R"(
      SELECT job_id, ifnull(job_id_raw, job_id), hosts, start_time, {} FROM running_run AS r
      WHERE cluster_id = ?)",
                                   kThreadsOfRunning));
  Query totals(database, fmt::format(R"(
      SELECT {} FROM node_record AS n
      WHERE cluster_id = ? AND job_number = ? AND opened_ms >= ? AND threads_per_core > 0)",
                                     kRecordedThreadsColumns));
  Query set(database, "REPLACE INTO running_threads VALUES (?, ?, ?)");
  Query clear(database, "DELETE FROM running_threads WHERE cluster_id = ? AND job_id = ?");
  std::string_view id;
  std::string_view id_on_its_nodes;
  std::string_view hosts;
  std::optional<std::int64_t> stored;
  jobs.with(cluster.id);
  for (std::int64_t start = 0; jobs.next(id, id_on_its_nodes, hosts, start, stored);) {
    std::vector<RecordedThreads> records;
    read_recorded_threads(
        totals.with(cluster.id, job_number(id_on_its_nodes), records_from_ms(start)), records);
    const auto threads = rule(hosts, start, records);
    if (threads != stored)
      threads ? set.run_with(cluster.id, id, threads) : clear.run_with(cluster.id, id);
  }
  Query(database, R"(
      DELETE FROM running_threads WHERE cluster_id = ?1
        AND job_id NOT IN (SELECT job_id FROM running_run WHERE cluster_id = ?1))")
      .run_with(cluster.id);
}

std::optional<std::int64_t> likely_threads_per_core(const Database& database,
                                                    std::string_view cluster,
                                                    std::string_view queue) {
  Query query(database, R"(
      SELECT coalesce(
        (SELECT threads FROM queue_threads WHERE cluster_id = c.id AND queue = ?2), threads_per_core,
        (SELECT threads FROM queue_threads WHERE cluster_id = c.id ORDER BY end_time DESC, threads DESC))
      FROM cluster AS c WHERE name = ?1)");
  return query.with(cluster, queue).single<std::int64_t>();
}

std::map<std::int64_t, std::int64_t> count_runs_by_threads(const Database& database,
                                                           const Cluster& cluster) {
  std::map<std::int64_t, std::int64_t> counts;
  Query query(
      database,
      fmt::format("SELECT ifnull({}, 0), count(*) FROM run AS r WHERE cluster_id = ? GROUP BY 1",
                  kThreadsOfRun));
  query.with(cluster.id);
  for (std::int64_t threads = 0, runs = 0; query.next(threads, runs);) counts[threads] = runs;
  return counts;
}

}  // namespace jobmeter
