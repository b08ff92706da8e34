#include "reconciler/store/run_periods.h"

#include <fmt/format.h>

#include <stdexcept>

#include "reconciler/store/day_runs.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::optional<std::int64_t> latest_end_before(const Database& database, std::int64_t time,
                                              const std::optional<std::string>& cluster,
                                              std::int64_t skipped) {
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
      ORDER BY end_time DESC LIMIT 1 OFFSET ?)")
      .with(time, cluster_id, skipped)
      .single<std::int64_t>();
}

std::optional<Period> span_of_run_ends(const Database& database) {
  std::optional<std::int64_t> first;
  std::int64_t last = 0;
  const std::string listed = listed_runs_sql(database, kAllTime, false);
  Query(database, listed.empty()
                      ? "SELECT (SELECT min(end_time) FROM run), (SELECT max(end_time) FROM run)"
                      : fmt::format(R"(
      SELECT (SELECT end_time FROM {0} CROSS JOIN run ON id = listed_id ORDER BY listed_day, end_time),
             (SELECT end_time FROM {0} CROSS JOIN run ON id = listed_id
              ORDER BY listed_day DESC, end_time DESC))",
                                    listed))
      .next(first, last);
  if (!first) return std::nullopt;
  return Period{*first, last + 1};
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
