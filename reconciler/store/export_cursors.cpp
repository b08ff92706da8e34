#include "reconciler/store/export_cursors.h"

#include <algorithm>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::vector<ExportCursor> export_cursors(const Database& database) {
  std::vector<ExportCursor> cursors;
  Query query(database, R"(
      SELECT path, asked_from, asked_until, swept_at, heard_until, tried_at, trouble,
             cluster_is_unknown, reservations_from, reservations_until
      FROM export_cursor ORDER BY path)");
  for (ExportCursor one;
       query.next(one.path, one.asked.begin, one.asked.end, one.swept_at, one.heard_until,
                  one.tried_at, one.trouble, one.cluster_is_unknown, one.reservations_asked.begin,
                  one.reservations_asked.end);)
    cursors.push_back(one);
  return cursors;
}

std::optional<ExportCursor> export_cursor_of(const Database& database, const std::string& path) {
  const std::vector<ExportCursor> cursors = export_cursors(database);
  const auto found = std::ranges::find(cursors, path, &ExportCursor::path);
  return found == cursors.end() ? std::nullopt : std::optional(*found);
}

void save_export_cursor(Database& database, const ExportCursor& cursor) {
  Query(database, "REPLACE INTO export_cursor VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .run_with(cursor.path, cursor.asked.begin, cursor.asked.end, cursor.swept_at,
                cursor.heard_until, cursor.tried_at, cursor.trouble, cursor.cluster_is_unknown,
                cursor.reservations_asked.begin, cursor.reservations_asked.end);
}

void delete_export_cursor(Database& database, const std::string& path) {
  Query(database, "DELETE FROM export_cursor WHERE path = ?").run_with(path);
}

std::optional<std::int64_t> end_time_before(const Database& database, std::int64_t cluster_id,
                                            Period period, std::int64_t later_runs) {
  Query query(database, R"(
      SELECT end_time FROM run WHERE end_time BETWEEN ? AND ? AND +cluster_id = ? AND ended_by <> 'node'
      ORDER BY end_time DESC LIMIT 1 OFFSET ?)");
  return query.with(period.begin, period.end, cluster_id, later_runs).single<std::int64_t>();
}

}  // namespace jobmeter
