#pragma once

// How far a scheduler's own database has been asked for its accounting.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

struct ExportCursor {
  std::string path;  // Under which the exports are stored as a source.
  Period asked;      // By this machine's clock, which may have been wrong.
  // The end of the latest run in those answers. The silence after it proves nothing.
  std::int64_t heard_until = 0;
  std::int64_t swept_at = 0;
  std::int64_t tried_at = 0;
  std::optional<std::string> trouble;  // Why it has not caught up.
  bool cluster_is_unknown = false;     // To the scheduler's database.
  Period reservations_asked;           // And outages.
};

std::vector<ExportCursor> export_cursors(const Database& database);
std::optional<ExportCursor> export_cursor_of(const Database& database, const std::string& path);
void save_export_cursor(Database& database, const ExportCursor& cursor);
void delete_export_cursor(Database& database, const std::string& path);

// Among the runs that ended in `period`, the latest end after skipping the last `later_runs`.
std::optional<std::int64_t> end_time_before(const Database& database, std::int64_t cluster_id,
                                            Period period, std::int64_t later_runs);

}  // namespace jobmeter
