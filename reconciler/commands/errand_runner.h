#pragma once

// Finds each of an errand's files its cluster, and reads it.

#include "reconciler/commands/errand.h"
#include "reconciler/loading/ingest.h"

namespace jobmeter {

void run_errands(Database& database, const std::vector<Errand>& errands, const Arguments& arguments,
                 IngestResult& result);

}  // namespace jobmeter
