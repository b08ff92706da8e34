#pragma once

// Loads all the facts of a pending job, and stores what follows from them.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/schedulers/pbs/events.h"
#include "reconciler/store/node_record_table.h"
#include "reconciler/store/run_table.h"

namespace jobmeter {

struct StoredJob {
  std::vector<StoredRun> runs;
  std::vector<Event> events;
  std::vector<std::int64_t> event_ids;
  std::vector<SpooledRecord> records;
};

class JobTable {
 public:
  JobTable(const Database& database, const Cluster& cluster);

  std::int64_t pending_count() const;
  // Up to `most` job numbers, which are then no longer pending.
  std::vector<std::string> take_pending(int most);

  StoredJob load(const std::string& job_number);

  // Makes the tables say `runs`, and writes only what differs from `job`.
  void save(const StoredJob& job, const std::vector<MatchedRun>& runs,
            const std::vector<std::size_t>& spent_events);

  // Due before the transaction ends.
  void save_days() { runs_.save_days(); }

 private:
  using StoredRuns = std::map<RunIdentity, const StoredRun*>;

  std::int64_t save_run(StoredRuns& unclaimed, const Run& run);
  void save_measurement(std::int64_t run_id, const MatchedRun& match);

  const Database& database_;
  std::int64_t cluster_id_;
  RunTable runs_;
  NodeRecordTable node_records_;
  Query events_;
  Query delete_event_;
  Query write_measurement_;
  Query delete_measurement_;
  Query delete_estimate_;
};

}  // namespace jobmeter
