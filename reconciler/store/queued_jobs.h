#pragma once

// The jobs that waited in a cluster's queue when it was last read.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "reconciler/billing/job_request.h"
#include "reconciler/store/database.h"
#include "reconciler/store/holds.h"

namespace jobmeter {

// A reading that no reconcile has renewed for this long reserves nothing.
inline constexpr std::int64_t kQueueLapsesAfterS = 900;

// `jobs` are all that the scheduler had at `time`. Those that the log has as running are left out,
// as they reserve already.
void save_queue(Database& database, const Cluster& cluster, const std::vector<QueuedJob>& jobs,
                std::int64_t time);

// These two are not filtered by caller.

// Visits the requests that go to `payers`, as if they started now.
void for_each_queued_job(const Database& database, const PayerNames& payers, const Payers& rules,
                         std::int64_t now, const std::function<void(const JobRequest&)>& visit);

// The holds whose jobs no reading of the queue can have had yet.
std::vector<Hold> holds_beyond_queue(const Database& database, std::int64_t now);

}  // namespace jobmeter
