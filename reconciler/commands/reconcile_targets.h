#pragma once

// What one `reconcile` is to read, by its options and the config file.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/commands/command.h"
#include "reconciler/reading/sources.h"

namespace jobmeter {

// What was typed, or the top of the config file, or one of its sections.
struct ReconcileTarget {
  std::optional<std::string> cluster;
  // From the top of the config file: it does not overrule a log that names its own cluster.
  bool cluster_is_a_default = false;
  NamedPaths paths;
  bool records_go_with_logs = true;   // Not so where only the logs were typed.
  const Scheduler* to_ask = nullptr;  // Whose own database to ask.
  ExportTarget export_target;
};

// Throws UsageError.
std::vector<ReconcileTarget> reconcile_targets_of(const Arguments& arguments);

}  // namespace jobmeter
