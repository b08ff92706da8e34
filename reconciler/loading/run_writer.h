#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "reconciler/store/day_summaries.h"
#include "reconciler/store/runs.h"

namespace jobmeter {

// Writes one cluster's runs, and keeps their days' summaries in step: a new run is added to its
// day's summary, and any other change marks that day as pending.
class RunWriter {
 public:
  RunWriter(const Database& database, const Cluster& cluster)
      : runs_(database, cluster), days_(database, cluster.id) {}

  RunTable& table() { return runs_; }

  // Returns each run's id, or 0 where a run with that key is there.
  std::vector<std::int64_t> add(std::span<const Run> runs, std::span<const Figures> figures);
  // Writes only what differs.
  void replace(const StoredRun& stored, const Run& run, Figures figures);
  void remove(const StoredRun& stored);
  void mark_day_of(const Run& run);

  // Call before the transaction ends.
  void save_days();

 private:
  RunTable runs_;
  DayTable days_;
  std::map<std::int64_t, DayOfRuns> added_by_day_;
  std::int64_t marked_day_ = -1;
};

}  // namespace jobmeter
