#include "reconciler/store/node_sizes.h"

#include <map>
#include <string>
#include <utility>

#include "reconciler/store/priced_days.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

constexpr const char* kLastSizedRecord = "last_sized_record";

void visit_sizes(Query& records, const SizeVisitor& visit) {
  SizeHistory::Node node;
  for (std::int64_t cores = 0, time = 0; records.next(node.first, node.second, cores, time);)
    visit(node, cores, time);
}

}  // namespace

std::vector<NodeSize> read_node_sizes(const Database& database) {
  std::vector<NodeSize> sizes;
  Query query(database, R"(
      SELECT cluster, host, cores, since, CASE WHEN imported THEN 'imported' ELSE 'recorded' END,
             class, last_seen, ifnull(until, ?1)
      FROM node_size
      UNION ALL
      SELECT c.name, h.name, cpus, ifnull(listed_at, since), 'scheduler', '', 0, ifnull(until, ?1)
      FROM listed_host AS h JOIN cluster AS c ON c.id = cluster_id
      ORDER BY 2, 4)");
  query.with(kAllTime.end);
  for (NodeSize size; query.next(size.cluster, size.host, size.cores, size.since, size.source,
                                 size.node_class, size.last_seen, size.until);) {
    sizes.push_back(size);
  }
  return sizes;
}

void replace_imported_node_sizes(Database& database, const std::vector<NodeSize>& sizes) {
  Query(database, "DELETE FROM node_size WHERE imported").run();
  Query insert(
      database,
      "INSERT OR IGNORE INTO node_size (cluster, host, cores, since, imported, class, until) "
      "VALUES (?, ?, ?, ?, 1, ?, nullif(?, ?))");
  for (const NodeSize& size : sizes) {
    insert
        .with(size.cluster, size.host, size.cores, size.since, size.node_class, size.until,
              kAllTime.end)
        .run();
  }
}

void replace_learned_node_sizes(Database& database, const std::vector<NodeSize>& sizes) {
  Query remove(database, "DELETE FROM node_size WHERE host = ? AND cluster = ? AND imported = 0");
  Query insert(database,
               "INSERT INTO node_size (cluster, host, cores, since, imported, last_seen) VALUES "
               "(?, ?, ?, ?, 0, ?)");
  for (const NodeSize& size : sizes) remove.run_with(size.host, size.cluster);
  for (const NodeSize& size : sizes)
    insert.run_with(size.cluster, size.host, size.cores, size.since, size.last_seen);
}

void take_new_recorded_sizes(Database& database, const SizeVisitor& visit) {
  const auto seen = database.number_setting(kLastSizedRecord);
  const auto last = Query(database, "SELECT max(id) FROM node_record").single<std::int64_t>();
  if (last.value_or(0) <= seen) return;
  database.set_setting(kLastSizedRecord, std::to_string(*last));
  Query records(database, R"(
      SELECT (SELECT name FROM cluster WHERE id = cluster_id), host, node_slots, opened_ms / 1000
      FROM node_record NOT INDEXED WHERE id > ? AND node_slots > 0)");
  visit_sizes(records.with(seen), visit);
}

void for_each_recorded_size(const Database& database, const SizeVisitor& visit) {
  Query records(database, R"(
      SELECT (SELECT name FROM cluster WHERE id = cluster_id), host, max(node_slots), opened_ms / 1000
      FROM node_record NOT INDEXED WHERE node_slots > 0
      GROUP BY cluster_id, host, 4 ORDER BY cluster_id, host, 4)");
  visit_sizes(records, visit);
}

void forget_learned_node_sizes(Database& database) {
  Query(database, "DELETE FROM node_size WHERE NOT imported").run();
  database.set_setting(kLastSizedRecord, "0");
  mark_days_with_whole_nodes(database);
}

}  // namespace jobmeter
