// Jobs that have started, and whose end has not been read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/store/billable_runs.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {

// How long after it was due a job counts as running. Later, its end record was probably lost.
inline constexpr std::int64_t kLongestOverrunS = 3600;

// Gives it the time that it has run by `now`, and the figures of its nodes' latest totals.
void derive_up_to(std::int64_t now, const Cluster& cluster, CorrectedRun& running);

// Visits the running jobs as if each had ended at its nodes' latest totals.
void for_each_job_as_measured(
    const Database& database, std::int64_t now,
    const std::function<void(const ReportedRun&, const CorrectedRun&)>& visit);

// Makes it a filter of the jobs that are running now. They have no charge yet, so a choice of
// payers is worked out here.
void choose_running_jobs(const Database& database, std::int64_t now, RunFilter& filter);

}  // namespace jobmeter
