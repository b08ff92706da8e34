#include "reconciler/store/settings.h"

#include <fmt/format.h>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

void note_setting_change(Database& database, std::optional<std::int64_t> cluster_id,
                         const std::string& name, const std::optional<std::string>& old_value,
                         const std::string& value, const Signature& signature) {
  Query(database, "INSERT INTO setting_change VALUES (NULL, ?, ?, ?, ?, ?, ?)")
      .run_with(cluster_id, name, old_value, value, signature.name, signature.time);
}

std::optional<Signature> last_setting_change(const Database& database,
                                             std::optional<std::int64_t> cluster_id,
                                             const std::optional<std::string>& name) {
  Query query(database,
              "SELECT set_by, set_at FROM setting_change WHERE cluster_id IS ? AND name = "
              "ifnull(?, name) ORDER BY id DESC");
  Signature signature;
  return query.with(cluster_id, name).next(signature.name, signature.time)
             ? std::optional(signature)
             : std::nullopt;
}

void save_cluster_settings(Database& database, const Cluster& cluster) {
  Query(database,
        "UPDATE cluster SET trust_log = ?, scheduler = ?, energy_resource = ? WHERE id = ?")
      .run_with(
          cluster.trust_log, cluster.scheduler,
          cluster.energy_resource ? std::optional(cluster.energy_resource->text()) : std::nullopt,
          cluster.id);
}

void rename_cluster(Database& database, const Cluster& cluster, const std::string& name) {
  Query(database, "UPDATE cluster SET name = ? WHERE id = ?").run_with(name, cluster.id);
  Query(database, R"(
      UPDATE erased_run SET run_key = substr(run_key, 1, length(run_key) - length(?1)) || ?2
      WHERE run_key IN (SELECT run_key FROM run WHERE cluster_id = ?3))")
      .run_with(cluster.name, name, cluster.id);
  for (const char* table : {"run", "running_run"}) {
    Query(database, fmt::format("UPDATE {} SET run_key = substr(run_key, 1, length(run_key) - "
                                "length(?)) || ? WHERE cluster_id = ?",
                                table))
        .run_with(cluster.name, name, cluster.id);
  }
}

void date_runs_again(Database& database) {
  Query next(database, "SELECT min(end_time) FROM run WHERE end_time >= ?");
  Query date(database, R"(
      UPDATE figure SET end_date = ?1
      WHERE run_id IN (SELECT id FROM run WHERE end_time >= ? AND end_time < ?) AND end_date <> ?1)");
  for (Period day{0, INT64_MIN}; const auto time = next.with(day.end).single<std::int64_t>();) {
    day = database.calendar().day_around(*time);
    date.run_with(database.calendar().day(*time), day.begin, day.end);
  }
}

std::int64_t count_runs_metered_by(const Database& database, const Cluster& cluster,
                                   const std::string& meter) {
  Query query(database,
              "SELECT count(*) FROM figure JOIN run ON id = run_id WHERE energy_meter = ? AND "
              "cluster_id = ?");
  return query.with(meter, cluster.id).single<std::int64_t>().value();
}

ClusterExtent extent_of(const Database& database, const Cluster& cluster) {
  ClusterExtent extent;
  Query(database, "SELECT count(*), min(end_time), max(end_time) FROM run WHERE cluster_id = ?")
      .with(cluster.id)
      .next(extent.runs, extent.first_end, extent.last_end);
  return extent;
}

}  // namespace jobmeter
