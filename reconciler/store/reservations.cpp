#include "reconciler/store/reservations.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reconciler/billing/items.h"
#include "reconciler/store/erasures.h"
#include "reconciler/store/pending_items.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

template <typename... Values>
std::vector<Reservation> reservations_where(const Database& database, const std::string& condition,
                                            const Values&... values) {
  Query query(database, R"(
      SELECT (SELECT c.name FROM cluster AS c WHERE c.id = cluster_id), id, name, begin_time,
             end_time, hosts, node_count, core_count, user, user_group, is_maintenance, source_id,
             accounts
      FROM reservation WHERE )" +
                            condition + " ORDER BY begin_time, cluster_id, name");
  query.with(values...);
  std::vector<Reservation> found;
  Reservation one;
  for (std::string_view accounts; query.next(
           one.cluster, one.id, one.name, one.time.begin, one.time.end, one.hosts, one.node_count,
           one.core_count, one.user, one.group, one.is_maintenance, one.source_id, accounts);) {
    one.accounts = nlohmann::json::parse(accounts).get<std::vector<std::string>>();
    found.push_back(one);
  }
  return found;
}

// Call while it is stored. Whether its runs pay depends on it too.
void mark_reservation(Database& database, const Reservation& reservation) {
  mark_item_days(database, std::string(kReservationItem), reservation.time);
  Query(database, R"(
      INSERT OR IGNORE INTO pending_prices
      SELECT end_time / 86400 FROM run INDEXED BY reserved_run
      WHERE reservation IS NOT NULL AND end_time >= ? AND start_time <= ? AND reservation = ?)")
      .run_with(reservation.time.begin, reservation.time.end, reservation.name);
}

}  // namespace

std::vector<Reservation> read_reservations(const Database& database) {
  return reservations_where(database, "1");
}

void replace_reservation(Database& database, const Cluster& cluster, const std::string& id,
                         std::vector<Reservation> stretches) {
  const auto stored = reservations_where(database, "cluster_id = ? AND id = ?", cluster.id, id);
  const Erasures erasures = read_erasures(database);
  for (Reservation& one : stretches) {
    one.cluster = cluster.name;
    for (std::string* name : {&one.user, &one.group})
      *name = erasures.erased_if_due(*name, one.time.begin);
    for (std::string& name : one.accounts) name = erasures.erased_if_due(name, one.time.begin);
    // An owner who has since left, or moved, stays in the group of that time.
    const auto same = std::ranges::find(stored, one.time.begin,
                                        [](const Reservation& old) { return old.time.begin; });
    if (same != stored.end() && same->user == one.user) one.group = same->group;
  }
  if (stretches == stored) return;
  for (const Reservation& old : stored) {
    if (std::ranges::count(stretches, old) == 0) mark_reservation(database, old);
  }
  Query(database, "DELETE FROM reservation WHERE cluster_id = ? AND id = ?")
      .run_with(cluster.id, id);
  Query insert(database, "REPLACE INTO reservation VALUES " + rows_of_parameters(1, 13));
  for (const Reservation& one : stretches) {
    insert.run_with(cluster.id, id, one.time.begin, one.time.end, one.name, one.hosts,
                    one.node_count, one.core_count, nlohmann::json(one.accounts).dump(), one.user,
                    one.group, one.is_maintenance, one.source_id);
    if (std::ranges::count(stored, one) == 0) mark_reservation(database, one);
  }
}

void delete_reservations_of(Database& database, std::int64_t source_id) {
  for (const Reservation& one : reservations_where(database, "source_id = ?", source_id))
    mark_reservation(database, one);
  Query(database, "DELETE FROM reservation WHERE source_id = ?").run_with(source_id);
}

// A run counts with the cores that it pays for, so that the rest of a whole node is not idle too.
ReservedDays reserved_days(const Database& database, const Reservations& reservations,
                           Period period) {
  ReservedDays days(reservations, period, database.calendar());
  if (days.by_date().empty()) return days;
  Query query(database, R"(
      SELECT (SELECT name FROM cluster WHERE id = cluster_id), reservation, start_time, end_time,
             max(ifnull(f.core_s, 0), ifnull(c.core_s, 0))
      FROM main.run INDEXED BY reserved_run
      CROSS JOIN figure AS f ON f.run_id = id LEFT JOIN charge AS c ON c.run_id = id
      WHERE reservation IS NOT NULL AND end_time > ?1 AND start_time < ?2
      UNION ALL
      SELECT name, reservation, start_time, until, core_count * (until - start_time) FROM (
        SELECT *, min(?2, ifnull(due_time, ?2)) AS until
        FROM main.running_run WHERE reservation IS NOT NULL) AS r
      JOIN cluster ON cluster.id = r.cluster_id)");
  query.with(period.begin, period.end);
  for (ReservedRun run;
       query.next(run.cluster, run.reservation, run.time.begin, run.time.end, run.core_s);)
    days.add(run);
  return days;
}

}  // namespace jobmeter
