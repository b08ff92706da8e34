#pragma once

// How far a scheduler's own database has been asked for its accounting.

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/store/database.h"

namespace jobmeter {

struct ExportCursor {
  Period asked;
  std::int64_t swept_at = 0;
};

// `path` is what the exports are called among the files.
std::optional<ExportCursor> export_cursor_of(const Database& database, const std::string& path);
void save_export_cursor(Database& database, const std::string& path, const ExportCursor& cursor);

// When the run ended that has `later_runs` after it, among those that ended within `period`.
std::optional<std::int64_t> end_time_before(const Database& database, std::int64_t cluster_id,
                                            Period period, std::int64_t later_runs);

}  // namespace jobmeter
