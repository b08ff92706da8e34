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
};

// Warns on stderr of what it could not use. With `rescan`, cursors are not heeded.
IngestResult ingest(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                    const std::vector<NamedPath>& paths, bool rescan);

// Reads again those of an older reader's files that are still there.
void ingest_outdated(Database& database, const Cluster& cluster, const Schedulers& schedulers);

}  // namespace jobmeter
