#include "reconciler/store/outages.h"

#include "reconciler/store/signed_rows.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::vector<StoredOutage> read_outages(const Database& database, Period period) {
  Query query(database, R"(
      SELECT id, (SELECT name FROM cluster AS c WHERE c.id = cluster_id), hosts, begin_time,
             end_time, core_count, reason, set_by, set_at
      FROM outage WHERE begin_time < ? AND ifnull(end_time > ?, 1) ORDER BY begin_time, id)");
  query.with(period.end, period.begin);
  std::vector<StoredOutage> outages;
  for (StoredOutage one; query.next(one.id, one.cluster, one.hosts, one.begin_time, one.end_time,
                                    one.core_count, one.reason);) {
    one.added = read_signature(query);
    outages.push_back(one);
  }
  return outages;
}

std::int64_t add_outage(Database& database, const Outage& outage, const Signature& signature) {
  Query(database, R"(
      INSERT INTO outage
      VALUES (NULL, (SELECT id FROM cluster WHERE name = ?), ?, ?, ?, NULL, ?, NULL, ?, ?))")
      .run_with(outage.cluster, outage.hosts, outage.begin_time, outage.end_time, outage.reason,
                signature.name, signature.time);
  return database.sql().getLastInsertRowid();
}

void remove_outage(Database& database, std::int64_t id) {
  Query(database, "DELETE FROM outage WHERE id = ?").run_with(id);
}

void note_reported_outages(Database& database, const Cluster& cluster, std::int64_t source_id,
                           const std::vector<Outage>& outages) {
  Query update(database, R"(
      UPDATE outage SET end_time = ?4, core_count = ?5, reason = ?6
      WHERE source_id = ?1 AND hosts = ?2 AND begin_time = ?3)");
  Query insert(database,
               "INSERT INTO outage VALUES (NULL, ?7, ?2, ?3, ?4, ?5, ?6, ?1, NULL, NULL)");
  for (const Outage& one : outages) {
    const auto bound = [&](Query& query) -> Query& {
      return query.with(source_id, one.hosts, one.begin_time, one.end_time, one.core_count,
                        one.reason);
    };
    if (bound(update).run() == 0) bound(insert).also(cluster.id).run();
  }
}

}  // namespace jobmeter
