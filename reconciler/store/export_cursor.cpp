#include "reconciler/store/export_cursor.h"

#include "reconciler/store/query.h"

namespace jobmeter {

std::optional<ExportCursor> export_cursor_of(const Database& database, const std::string& path) {
  Query query(database,
              "SELECT asked_from, asked_until, swept_at FROM export_cursor WHERE path = ?");
  ExportCursor cursor;
  return query.with(path).next(cursor.asked.begin, cursor.asked.end, cursor.swept_at)
             ? std::optional(cursor)
             : std::nullopt;
}

void save_export_cursor(Database& database, const std::string& path, const ExportCursor& cursor) {
  Query(database, "REPLACE INTO export_cursor VALUES (?, ?, ?, ?)")
      .run_with(path, cursor.asked.begin, cursor.asked.end, cursor.swept_at);
}

std::optional<std::int64_t> end_time_before(const Database& database, std::int64_t cluster_id,
                                            Period period, std::int64_t later_runs) {
  Query query(database, R"(
      SELECT end_time FROM run WHERE end_time BETWEEN ? AND ? AND +cluster_id = ? AND ended_by <> 'node'
      ORDER BY end_time DESC LIMIT 1 OFFSET ?)");
  return query.with(period.begin, period.end, cluster_id, later_runs).single<std::int64_t>();
}

}  // namespace jobmeter
