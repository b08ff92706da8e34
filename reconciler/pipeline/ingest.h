#pragma once

// Reads sources on one thread and stores their facts on another.

#include <cstdint>
#include <vector>

#include "reconciler/pipeline/sources.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct IngestResult {
  std::int64_t files_read = 0;
  std::int64_t files_unchanged = 0;
  std::int64_t node_records_added = 0;
  std::int64_t lines_rejected = 0;
  std::int64_t lines_suspect = 0;
  bool some_file_failed = false;
  std::vector<ClockReading> clock_readings;
};

// Warns on stderr of what it could not use. With `rescan`, cursors are not heeded.
// It adds its counts to `result`.
IngestResult ingest(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                    const std::vector<NamedPath>& paths, bool rescan, IngestResult result = {});

// Reads again, from their start, those of these files that are still there.
void ingest_again(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                  const std::vector<Source>& known);

}  // namespace jobmeter
