#pragma once

// The balances that can refuse jobs, and the jobs by which to judge what they cover.

#include <cstdint>
#include <vector>

#include "reconciler/answers/books.h"
#include "reconciler/billing/enforcement.h"

namespace jobmeter {

// `books` are those of `payers`, which are payers_under_balances().
std::vector<Budget> budgets_of(const PayerNames& payers, const Books& books, const Policy& policy,
                               const std::string& today);

// Those that reserve their charge. A `walltime_s` of 0 stands for no time limit.
std::vector<JobRequest> running_jobs_on(const Database& database, const Policy& policy,
                                        const Cluster& cluster, std::int64_t now);

// Some of each kind that the cluster has run of late, or is running.
std::vector<JobRequest> sample_jobs_on(const Database& database, const Policy& policy,
                                       const Cluster& cluster, std::int64_t now);

}  // namespace jobmeter
