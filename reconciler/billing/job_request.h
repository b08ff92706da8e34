#pragma once

// A job that is only asked for: in a quote, in a queue, or as a sample of its kind.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/ledger.h"

namespace jobmeter {

// Counts are the whole job's.
struct JobRequest {
  std::string user;
  std::string group;
  std::function<std::vector<std::string>()> all_groups;  // `group` first. It is seldom asked.
  std::string account;
  std::string queue;
  std::string qos;
  std::string reservation;
  std::string gpu_type;
  std::string cluster;  // Empty for the database's only one.
  std::string node_class;
  std::int64_t walltime_s = 0;
  std::int64_t nodes = 1;
  std::int64_t cores = 1;
  std::optional<std::int64_t> threads_per_core;  // Default: likely_threads_per_core().
  std::int64_t gpus = 0;
  std::int64_t memory_bytes = 0;
  bool exclusive = false;
  std::int64_t tasks = 1;  // Of an array.
  RequestedResources resources;
  std::int64_t time = 0;
};

struct QueuedJob {
  std::string id;
  JobRequest
      request;  // Its `time` is when it was submitted, and it has no `tasks` once it has ended.
};

// A BillableRun that has the job succeed and keep its cores busy. `request` must outlive it.
class RequestedRun {
 public:
  RequestedRun(const JobRequest& request, const Policy& policy);
  RequestedRun(const RequestedRun&) = delete;
  RequestedRun& operator=(const RequestedRun&) = delete;

  const BillableRun& run() const { return run_; }
  // With nothing for what cannot be known ahead.
  BillableRun least() const;

 private:
  RequestedResources resources_;
  BillableRun run_;
};

// The request that would give such a run. Its `time` is the run's start.
JobRequest request_like(const BillableRun& run, const Policy& policy);

// The least that all of its tasks are charged, by unit. A charge that cannot be known ahead is
// kNextToNothing at least, so that it does not pass for free.
std::vector<DayUse> least_use_of(const JobRequest& request, const std::string& today,
                                 const Policy& policy,
                                 std::optional<std::string_view> payer = std::nullopt);

}  // namespace jobmeter
