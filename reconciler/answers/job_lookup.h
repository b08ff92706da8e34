// All that `jobmeter job` shows of an id, whether its job has ended or not.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/array_tasks.h"
#include "reconciler/answers/invoices.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/listed_runs.h"

namespace jobmeter {

// By time, so those that are still running come last.
void for_each_run_of_job(const Database& database, const Schedulers& schedulers,
                         const std::string& id, const std::optional<std::string>& cluster,
                         std::int64_t now, const RunVisitor& visit);

// What some runs are charged, in each unit and in money.
class ChargeSum {
 public:
  void add(const Charge& charge, std::string_view month, const Policy& policy);

  // Such as "40.00 SU, 1.20 EUR before grants". Empty if nothing is billed.
  std::string text(const Currency& currency) const;

 private:
  std::map<std::string, Cost> units_;
  std::optional<Cost> money_;
  bool values_units_ = false;
};

struct RunCost {
  RunCharge charged;
  std::string total;  // As ChargeSum gives it.
};

// For runs that are too many to keep in memory.
class CostLookup {
 public:
  explicit CostLookup(const Database& database);

  // Nothing where the site has no rate. For a running job, what it would cost if it ended now.
  std::optional<RunCost> of(const CorrectedRun& corrected);
  void add_to(ChargeSum& sum, const CorrectedRun& corrected);

 private:
  void with_run(const CorrectedRun& corrected,
                const std::function<void(const BillableRun&, const Charge&)>& visit);

  const Database& database_;
  const Policy& policy_;
  RunFinder finder_;
};

struct ExplainedRun {
  CorrectedRun corrected;
  std::optional<RunCost> cost;
  // The grid's mean factor while it ran, times the PUE. Nothing unless the run has a figure for
  // energy, and all of its time has a factor.
  std::optional<double> grams_per_kwh;
};

// One job with its runs, the parts of a heterogeneous job, or an array.
struct FoundJob {
  const CorrectedRun& first() const { return runs.front().corrected; }

  std::vector<ExplainedRun> runs;  // Of an array, only the first.
  Period time;
  bool is_array = false;
  std::vector<ArrayTask> tasks;  // One for each run.
  std::string cost;              // Of an array, as ChargeSum gives it.
  bool is_running = false;
};

struct JobAnswer {
  // Clusters count alike, and ids wrap, so there may be several. The latest to begin comes last.
  std::vector<FoundJob> jobs;
  bool names_clusters = false;  // The database has several.
  std::string freshness;        // See explain_freshness().
  bool values_units = false;    // See kUnitsValuedNote.
};

JobAnswer look_up_job(const Database& database, const Schedulers& schedulers, const std::string& id,
                      const std::optional<std::string>& cluster, std::int64_t now);

}  // namespace jobmeter
