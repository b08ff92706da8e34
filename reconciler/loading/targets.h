#pragma once

// Reads what a reconcile was pointed at, and finds the cluster of each file.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/loading/ingest.h"
#include "reconciler/reading/sources.h"

namespace jobmeter {

// What was typed, or the top of the config file, or one of its sections.
struct ReconcileTarget {
  std::optional<std::string> cluster;
  // `cluster` is from the top of the config file, and does not overrule a log that names its own
  // cluster.
  bool cluster_is_a_default = false;
  NamedPaths paths;
  bool records_go_with_logs = true;   // Not so where only the logs were typed.
  const Scheduler* to_ask = nullptr;  // Whose own database to ask.
  ExportTarget export_target;
};

// The options of `reconcile` that apply to all of its targets.
struct ReadOptions {
  Schedulers schedulers;
  const Scheduler* named_scheduler = nullptr;  // --scheduler
  std::string field_list;                      // --sacct-format
  std::optional<std::int64_t> since;           // --since
  bool rescan = false;
};

// Adds its counts to `result`. Throws UsageError where the cluster would have to be guessed.
void read_targets(Database& database, const std::vector<ReconcileTarget>& targets,
                  const ReadOptions& options, IngestResult& result);

}  // namespace jobmeter
