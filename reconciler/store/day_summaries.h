#pragma once

// One cluster's runs, a UTC day at a time: their profiles, their tally and their estimates.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "reconciler/figures/history.h"
#include "reconciler/figures/tally.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

// Of all days and clusters.
Tally total_tally(const Database& database);
std::int64_t count_runs(const Database& database);

struct BasisTotal {
  std::string basis;
  std::int64_t runs = 0;
  double cput_s = 0;
};

std::vector<BasisTotal> estimates_by_basis(const Database& database);

class DayTable {
 public:
  DayTable(const Database& database, std::int64_t cluster_id);

  // Days whose runs changed.
  std::vector<std::int64_t> pending_days() const;
  void mark_day(std::int64_t day);
  // With only the fields that a DayOfRuns needs.
  void for_each_run(std::int64_t day, const std::function<void(const StoredRun&)>& visit);
  // Both leave the day's prices and the estimates around the day pending.
  void replace_day(std::int64_t day, DayOfRuns runs);
  void add_to_day(std::int64_t day, DayOfRuns added);

  // Days that were replaced or added to, until finish_estimates().
  std::vector<std::int64_t> changed_days() const;
  // Days that have runs to estimate, near enough to a changed day to be affected by it.
  std::vector<std::int64_t> days_to_estimate() const;
  std::vector<std::int64_t> all_days() const;
  std::vector<RunProfile> profiles(std::int64_t day);

  std::optional<Estimate> stored_estimate(std::int64_t run_id);
  bool save_estimate(std::int64_t run_id, const Estimate& estimate);  // False if it is unchanged.
  void save_estimated_tally(std::int64_t day, const Tally& tally);
  void mark_prices(std::int64_t day);
  void finish_estimates();

 private:
  std::vector<std::int64_t> list_days(const std::string& sql) const;

  const Database& database_;
  std::int64_t cluster_id_;
  Query runs_;
  Query mark_day_;
  Query profiles_;
  Query find_estimate_;
  Query write_estimate_;
};

}  // namespace jobmeter
