#pragma once

// Reads sources on one thread and stores their facts on another.

#include <cstdint>
#include <set>
#include <vector>

#include "reconciler/reading/input.h"
#include "reconciler/reading/sources.h"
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
  std::set<std::string> warnings;  // Those already printed, so that none is repeated.
  // Logs that have further clusters' records, each with such a cluster as its logged_cluster.
  std::vector<Source> left_out;
};

// What to read for one cluster.
struct ToRead {
  std::vector<Source> logs;
  std::vector<NamedPath> paths;  // Of more files, or folders of them.
  Input* opened = nullptr;       // The bytes of the only log, if its path does not lead to them.
  bool rescan = false;           // Cursors are ignored.
};

// Warns on stderr of what it could not use, and adds its counts to `result`.
void ingest(Database& database, const Cluster& cluster, const Schedulers& schedulers,
            ToRead reading, IngestResult& result);

// Reads again, from their start, those of these files that are still there.
void ingest_again(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                  const std::vector<Source>& known);

// Reads files that have been looked up in the database, each as its cursor and origin say.
void ingest_as_given(Database& database, const Cluster& cluster, const Schedulers& schedulers,
                     std::vector<Source> sources);

}  // namespace jobmeter
