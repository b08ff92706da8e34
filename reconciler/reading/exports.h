#pragma once

// Asks a scheduler's own database for its accounting, a day at a time, from where it left off.

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "reconciler/reading/input.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct ExportRequest {
  const Exporter& exporter;
  ExportTarget target;
  std::optional<std::int64_t> since;
};

// The path under which the exports are stored as a source: "sacct", or "sacct:CLUSTER".
std::string export_path(const ExportRequest& request);

// Hands each export to `store`, which returns whether it stored the export. Returns false, with the
// cause on stderr, if an export could not be fetched or stored; the next call then goes on from
// there.
bool pull_exports(Database& database, const ExportRequest& request,
                  const std::function<bool(const Source&, Input&)>& store);

// A cluster's name that was mistyped stops counting as missing input once others are asked for in
// its place.
void forget_mistyped_clusters(Database& database, const std::set<std::string>& asked_paths);

}  // namespace jobmeter
