#include "reconciler/store/run_names.h"

#include <nlohmann/json.hpp>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

bool was_ever_requested(const Database& database, const std::string& resource) {
  return Query(database, "SELECT 1 FROM request WHERE instr(resources, ?)")
      .with(nlohmann::json(resource).dump() + ':')
      .next();
}

bool has_run_with_request(const Database& database, const std::string& cluster,
                          const std::string& queue, const std::string& pattern) {
  // Few sites have such a request, and the others are spared a search of their runs.
  if (!Query(database, "SELECT 1 FROM request WHERE resources GLOB ?").with(pattern).next())
    return false;
  return Query(database, R"(
      SELECT 1 FROM run
      WHERE request_id IN (SELECT id FROM request WHERE resources GLOB ?1)
        AND cluster_id IN (SELECT id FROM cluster WHERE ?2 IN ('', name)) AND ?3 IN ('', queue))")
      .with(pattern, cluster, queue)
      .next();
}

RunNames names_in_runs(const Database& database) {
  RunNames names;
  Query query(database, "SELECT DISTINCT user, group_name, account, project, queue FROM run");
  while (query.next()) {
    for (auto* seen :
         {&names.users, &names.groups, &names.accounts, &names.accounts, &names.queues}) {
      std::string_view name;
      query.read(name);
      seen->emplace(name);
    }
  }
  return names;
}

}  // namespace jobmeter
