#include "reconciler/store/listed_hosts.h"

#include <memory>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

Cluster with_listed_hosts(const Database& database, Cluster cluster) {
  const auto hosts = std::make_shared<ListedHosts>();
  Query query(database,
              "SELECT since, name, cpus, threads_per_core, is_oversubscribed FROM listed_host "
              "WHERE cluster_id = ? ORDER BY name, since");
  query.with(cluster.id);
  ListedHost host;
  for (std::int64_t since = 0;
       query.next(since, host.name, host.cpus, host.threads_per_core, host.is_oversubscribed);)
    hosts->add(host, since);
  cluster.listed_hosts = hosts;
  return cluster;
}

void add_listed_host(Database& database, const Cluster& cluster, const ListedHost& host,
                     std::int64_t since, std::optional<std::int64_t> listed_at) {
  // A clock that was put back must not leave an older word standing as the latest.
  Query(database, "DELETE FROM listed_host WHERE cluster_id = ? AND name = ? AND since >= ?")
      .run_with(cluster.id, host.name, since);
  Query(database, "INSERT INTO listed_host VALUES (?, ?, ?, ?, ?, ?, ?, NULL)")
      .run_with(cluster.id, host.name, since, host.cpus, host.threads_per_core,
                host.is_oversubscribed, listed_at);
}

std::set<std::string> present_hosts(const Database& database, const Cluster& cluster) {
  // Beside max(), SQLite takes `until` from the row that has the most.
  Query query(
      database,
      "SELECT name, until IS NULL, max(since) FROM listed_host WHERE cluster_id = ? GROUP BY name");
  query.with(cluster.id);
  std::set<std::string> names;
  bool is_present = false;
  for (std::string name; query.next(name, is_present);) {
    if (is_present) names.insert(name);
  }
  return names;
}

void retire_listed_host(Database& database, const Cluster& cluster, const std::string& name,
                        std::int64_t time) {
  Query(database, R"(
      UPDATE listed_host SET until = ?3 WHERE cluster_id = ?1 AND name = ?2
        AND since = (SELECT max(since) FROM listed_host WHERE cluster_id = ?1 AND name = ?2))")
      .run_with(cluster.id, name, time);
}

void for_each_placed_run(const Database& database, const Cluster& cluster, std::int64_t ended_from,
                         const std::function<void(const PlacedRun&)>& visit) {
  Query query(database, R"(
      SELECT ifnull(job_id_raw, job_id), hosts, start_time, end_time, logged_energy_j IS NOT NULL
      FROM run WHERE end_time >= ? AND cluster_id = ?)");
  query.with(ended_from, cluster.id);
  for (PlacedRun run;
       query.next(run.id_on_nodes, run.hosts, run.start_time, run.end_time, run.has_logged_energy);)
    visit(run);
}

}  // namespace jobmeter
