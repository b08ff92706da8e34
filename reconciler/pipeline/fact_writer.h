#pragma once

// Stores what was read. Storing a fact twice changes nothing, and each new one marks the work that
// follows from it as pending.

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/store/jobs_with_more.h"
#include "reconciler/store/node_record_table.h"
#include "reconciler/store/run_table.h"
#include "reconciler/store/source_table.h"

namespace jobmeter {

std::int64_t count_runs(const Database& database);

// For a cluster that was named by mistake.
void forget_cluster_if_unused(Database& database, const Cluster& cluster);

// A run is already stored under another cluster.
class WrongCluster : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class FactWriter {
 public:
  FactWriter(const Database& database, const Cluster& cluster);

  // Throws WrongCluster.
  void write(const Batch& batch);

  std::int64_t node_records_added() const { return node_records_added_; }

 private:
  void write_runs(const std::vector<Run>& runs);
  void merge_run(const Run& run);
  void write_event(const Event& event);
  void write_odd_line(const OddLine& line);
  void mark_job(std::string_view job_id);

  std::int64_t cluster_id_;
  bool has_other_clusters_;
  SourceTable sources_;
  RunTable runs_;
  NodeRecordTable node_records_;
  JobsWithMore jobs_with_more_;
  Query mark_job_;
  Query insert_event_;
  Query insert_odd_line_;
  Query forget_torn_line_;
  std::int64_t node_records_added_ = 0;
};

}  // namespace jobmeter
