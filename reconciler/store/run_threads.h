#pragma once

// The threads per core of each run, and of each running job.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "reconciler/figures/run_hosts.h"
#include "reconciler/store/database.h"

namespace jobmeter {

std::optional<std::int64_t> threads_setting(const Database& database, const Cluster& cluster);
void save_threads_setting(Database& database, const Cluster& cluster,
                          std::optional<std::int64_t> threads_per_core);

// Whether a node record may tell of threads, or a run has its threads from a record that is gone.
bool may_have_recorded_threads(const Database& database, const Cluster& cluster);

using ThreadsRule = std::function<std::optional<std::int64_t>(
    std::string_view hosts, std::int64_t start_time, std::span<const RecordedThreads>)>;

// These store what the rule gives, and write nothing that is there already. Days are UTC days.
void store_threads_of_days(Database& database, const Cluster& cluster,
                           std::span<const std::int64_t> days, const ThreadsRule& rule);
void store_threads_of_running(Database& database, const Cluster& cluster, const ThreadsRule& rule);

// For a job that has no nodes yet: the threads per core of the last run in its queue, else the
// cluster's setting, else those of the cluster's last run.
std::optional<std::int64_t> likely_threads_per_core(const Database& database,
                                                    std::string_view cluster,
                                                    std::string_view queue);

// The number of runs, by their threads per core. The key 0 stands for unknown.
std::map<std::int64_t, std::int64_t> count_runs_by_threads(const Database& database,
                                                           const Cluster& cluster);

// Of the run `r`, or of the running job `r`.
inline constexpr std::string_view kThreadsOfRun =
    "(SELECT threads FROM run_threads WHERE run_id = r.id)";
inline constexpr std::string_view kThreadsOfRunning =
    "(SELECT threads FROM running_threads WHERE cluster_id = r.cluster_id AND job_id = r.job_id)";

}  // namespace jobmeter
