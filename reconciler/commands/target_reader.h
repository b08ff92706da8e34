#pragma once

// Finds each of an errand's files its cluster, and reads it.

#include "reconciler/commands/reconcile_targets.h"
#include "reconciler/loading/ingest.h"

namespace jobmeter {

void read_targets(Database& database, const std::vector<ReconcileTarget>& targets,
                  const Arguments& arguments, IngestResult& result);

}  // namespace jobmeter
