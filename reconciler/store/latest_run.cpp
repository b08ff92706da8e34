#include "reconciler/store/latest_run.h"

#include <fmt/format.h>

#include <stdexcept>

#include "reconciler/store/query.h"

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

}  // namespace jobmeter
