#pragma once

// Stores what was read. Storing a fact twice changes nothing, and each new one marks the work that
// follows from it as pending.

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "reconciler/loading/copy_check.h"
#include "reconciler/loading/run_writer.h"
#include "reconciler/model/batch.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/events.h"
#include "reconciler/store/jobs_with_more.h"
#include "reconciler/store/node_records.h"
#include "reconciler/store/sources.h"

namespace jobmeter {

// A run is already stored under another cluster.
class WrongCluster : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class FactWriter {
 public:
  FactWriter(Database& database, const Cluster& cluster, const LogFormat& format,
             CopyCheck& copies);

  // Throws WrongCluster.
  void write(const Batch& batch);

  // Call before each commit.
  void finish_transaction() { runs_.save_days(); }

  std::int64_t node_records_added() const { return node_records_added_; }

 private:
  // Returns each run's id, or 0 where it was there already.
  std::vector<std::int64_t> write_runs(const Batch& batch);
  bool has_company(const Run& run, std::int64_t id);
  void merge_run(const Run& run);
  void write_event(const Event& event);
  void write_node_records(const Batch& batch, const std::vector<std::int64_t>& run_ids);
  bool replace_if_better(const SpooledRecord& spooled);

  Database& database_;
  const Cluster cluster_;
  const LogFormat& format_;
  CopyCheck& copies_;
  bool has_other_clusters_;
  bool runs_may_be_joined_;
  std::int64_t pruned_before_ms_;
  bool has_matched_early_ = false;
  SourceTable sources_;
  RunWriter runs_;
  EventTable jobs_;
  NodeRecordTable node_records_;
  JobsWithMore jobs_with_more_;
  std::int64_t node_records_added_ = 0;
};

}  // namespace jobmeter
