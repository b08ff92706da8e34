#pragma once

#include "reconciler/schedulers/log_format.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Pieces the pending jobs' runs together, matches their node records and stores their figures.
void derive_jobs(Database& database, const Cluster& cluster, const LogFormat& format);

}  // namespace jobmeter
