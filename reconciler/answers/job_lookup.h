#pragma once

// All that `jobmeter job` shows of a job, whether it has ended or not.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/answers/invoices.h"
#include "reconciler/billing/policy.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {

// How long after its requested walltime a job counts as running. Later, its end record was probably
// lost.
inline constexpr std::int64_t kLongestOverrunS = 3600;

// By time, so those that are still running come last.
void for_each_run_of_job(const Database& database, const Schedulers& schedulers,
                         const std::string& id, const std::optional<std::string>& cluster,
                         std::int64_t now, const RunVisitor& visit);
std::vector<CorrectedRun> look_up_job(const Database& database, const Schedulers& schedulers,
                                      const std::string& id,
                                      const std::optional<std::string>& cluster, std::int64_t now);

struct RunCost {
  RunCharge charged;
  std::string total;  // Such as "40 SU, 1.20 EUR". Empty unless it is billed.
};

struct RunCosts {
  // Nothing where the site has no rate. For a running job, what it would cost if it ended now.
  std::optional<RunCost> cost;
  // The grid's mean factor while it ran, times the PUE. Nothing unless the run has a figure for
  // energy, and all of its time has a factor.
  std::optional<double> grams_per_kwh;
};

// One for each of `runs`.
std::vector<RunCosts> costs_of_runs(const Database& database,
                                    const std::vector<CorrectedRun>& runs);

// For runs that are too many to keep in memory.
class CostLookup {
 public:
  explicit CostLookup(const Database& database);

  std::optional<RunCost> of(const CorrectedRun& corrected);

 private:
  const Database& database_;
  const Policy& policy_;
  RunFinder finder_;
};

}  // namespace jobmeter
