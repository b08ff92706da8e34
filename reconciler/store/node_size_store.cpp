#include "reconciler/store/node_size_store.h"

#include <map>
#include <string>
#include <utility>

#include "reconciler/store/priced_days.h"
#include "reconciler/store/query.h"

namespace jobmeter {
namespace {

constexpr const char* kLastSizedRecord = "last_sized_record";

// Whether a later record gives another size than the one that is known for its time.
bool has_news_of_sizes(const Database& database, std::int64_t after_id) {
  return Query(database, R"(
      SELECT 1 FROM node_record AS n NOT INDEXED
      WHERE id > ? AND node_slots > 0 AND node_slots IS NOT (
        SELECT cores FROM node_size
        WHERE host = n.host AND cluster = (SELECT name FROM cluster WHERE id = n.cluster_id)
          AND imported = 0 AND since <= n.opened_ms / 1000
        ORDER BY since DESC))")
      .with(after_id)
      .next();
}

}  // namespace

std::vector<NodeSize> read_node_sizes(const Database& database) {
  std::vector<NodeSize> sizes;
  Query query(
      database,
      "SELECT cluster, host, cores, since, imported, class FROM node_size ORDER BY host, since");
  for (NodeSize size; query.next(size.cluster, size.host, size.cores, size.since, size.imported,
                                 size.node_class);) {
    sizes.push_back(size);
  }
  return sizes;
}

void replace_imported_node_sizes(Database& database, const std::vector<NodeSize>& sizes) {
  Query(database, "DELETE FROM node_size WHERE imported").run();
  Query insert(database, "INSERT OR IGNORE INTO node_size VALUES (?, ?, ?, ?, 1, ?)");
  for (const NodeSize& size : sizes) {
    insert.with(size.cluster, size.host, size.cores, size.since, size.node_class).run();
  }
}

// News is rare, and may fall between any two earlier records. So all are gone through again.
bool learn_node_sizes(Database& database) {
  const auto seen = database.number_setting(kLastSizedRecord);
  const auto last = Query(database, "SELECT max(id) FROM node_record").single<std::int64_t>();
  if (last.value_or(0) <= seen) return false;
  database.set_setting(kLastSizedRecord, std::to_string(*last));
  if (!has_news_of_sizes(database, seen)) return false;

  Query(database, "DELETE FROM node_size WHERE NOT imported").run();
  Query insert(database, "INSERT INTO node_size VALUES (?, ?, ?, ?, 0, '')");
  Query records(database, R"(
      SELECT (SELECT name FROM cluster WHERE id = cluster_id), host, max(node_slots), opened_ms / 1000
      FROM node_record NOT INDEXED WHERE node_slots > 0
      GROUP BY cluster_id, host, 4 ORDER BY cluster_id, host, 4)");
  NodeSize before;
  for (NodeSize size; records.next(size.cluster, size.host, size.cores, size.since);) {
    if (size.cores == before.cores && size.host == before.host && size.cluster == before.cluster) {
      continue;
    }
    insert.run_with(size.cluster, size.host, size.cores, size.since);
    before = size;
  }
  return true;
}

void forget_learned_node_sizes(Database& database) {
  Query(database, "DELETE FROM node_size WHERE NOT imported").run();
  database.set_setting(kLastSizedRecord, "0");
  mark_price_days_with_whole_nodes(database);
}

}  // namespace jobmeter
