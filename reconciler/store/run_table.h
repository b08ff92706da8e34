#pragma once

// Rows of the table `run`.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/correction/run.h"
#include "reconciler/store/query.h"

namespace jobmeter {

struct StoredRun {
  std::int64_t id = 0;
  Run run;
};

// The columns that read_run_columns() takes, of `run AS r`.
extern const char* const kRunColumns;
void read_run_columns(Query& query, Run& run);

// The bounds of the run keys of one job number: a key goes on with '.' or '/' after it.
std::pair<std::string, std::string> run_keys_of_job(std::string_view job_number);

// Writes one cluster's runs. Each change marks its day as pending.
class RunTable {
 public:
  RunTable(const Database& database, Cluster cluster);

  // Nothing if a run with that key is there.
  std::optional<std::int64_t> insert(const Run& run);
  void replace(const StoredRun& stored, const Run& run);
  void remove(const StoredRun& stored);
  void mark_day_of(const Run& run);

  std::optional<StoredRun> find(const Run& like);
  std::vector<StoredRun> of_job(std::string_view job_number);

  // The name of another cluster that has this very run.
  std::optional<std::string> other_cluster_of(const Run& run);

 private:
  bool write(std::optional<std::int64_t> id, const Run& run);
  void erase(const StoredRun& stored);
  const std::string& end_date_of(const Run& run);

  const Database& database_;
  Cluster cluster_;
  Query insert_;
  Query find_;
  Query of_job_;
  Query elsewhere_;
  Query delete_run_;
  Query delete_estimate_;
  Query delete_measurement_;
  Query mark_day_;

  // Neighbours in a log nearly always end on the same day.
  std::int64_t marked_day_ = -1;
  Period cached_day_;
  std::string cached_date_;
};

}  // namespace jobmeter
