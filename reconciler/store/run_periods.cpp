#include "reconciler/store/run_periods.h"

#include <fmt/format.h>

#include <stdexcept>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::optional<std::int64_t> latest_end_before(const Database& database, std::int64_t time,
                                              const std::optional<std::string>& cluster) {
  std::optional<std::int64_t> cluster_id;
  std::vector<std::string> names;
  for (const Cluster& known : database.clusters()) {
    if (known.name == cluster) cluster_id = known.id;
    names.push_back(known.name);
  }
  if (cluster && !cluster_id) {
    throw std::runtime_error(fmt::format("there is no cluster named {}; the database has: {}",
                                         *cluster, fmt::join(names, ", ")));
  }
  return Query(database, R"(
      SELECT end_time FROM run WHERE end_time < ? AND cluster_id = ifnull(?, cluster_id)
      ORDER BY end_time DESC LIMIT 1)")
      .with(time, cluster_id)
      .single<std::int64_t>();
}

std::optional<Period> span_of_run_ends(const Database& database,
                                       const std::optional<std::string>& cluster) {
  std::optional<std::int64_t> first;
  std::int64_t last = 0;
  Query(database, R"(
      SELECT CASE WHEN ?1 IS NULL THEN (SELECT min(end_time) FROM main.run) ELSE (
               SELECT (SELECT min(end_time) FROM main.run WHERE cluster_id = c.id AND end_time >=
                        (SELECT min(day) * 86400 FROM main.day_summary WHERE cluster_id = c.id))
               FROM cluster AS c WHERE name = ?1) END,
             (SELECT max(end_time) FROM main.run))")
      .with(cluster)
      .next(first, last);
  if (!first) return std::nullopt;
  return Period{*first, last + 1};
}

Period latest_days_of(const Database& database, Period period, std::int64_t most_runs) {
  const auto too_early = Query(database, R"(
      SELECT end_time FROM main.run WHERE end_time >= ? AND end_time < ?
      ORDER BY end_time DESC LIMIT 1 OFFSET ?)")
                             .with(period.begin, period.end, most_runs)
                             .single<std::int64_t>();
  if (too_early)
    period.begin = std::max(period.begin, database.calendar().day_around(*too_early).begin);
  return period;
}

bool has_logged_run(const Database& database, const Cluster& cluster, Period period) {
  return Query(database, R"(
      SELECT 1 FROM run
      WHERE end_time >= ? AND end_time < ? AND cluster_id = ? AND ended_by <> 'node')")
      .with(period.begin, period.end, cluster.id)
      .next();
}

bool has_node_record_before(const Database& database, std::int64_t time) {
  return Query(database, "SELECT 1 FROM node_record WHERE opened_ms / 1000 < ?").with(time).next();
}

std::optional<std::int64_t> first_end_in(const Database& database, Period period) {
  Query query(database, R"(
      SELECT min(time) FROM (
        SELECT min(end_time) AS time FROM run WHERE end_time >= ?1 AND end_time < ?2
        UNION ALL SELECT min(end_time) FROM invoiced_run WHERE end_time >= ?1 AND end_time < ?2))");
  return query.with(period.begin, period.end).single<std::int64_t>();
}

}  // namespace jobmeter
