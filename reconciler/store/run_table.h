#pragma once

// Rows of the table `run`.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/run.h"
#include "reconciler/store/day_table.h"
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

// Writes one cluster's runs, and keeps their days' summaries in step: a new run is added to its
// day's, and any other change marks that day as pending.
class RunTable {
 public:
  RunTable(const Database& database, Cluster cluster);

  // Nothing if a run with that key is there.
  std::optional<std::int64_t> insert(const Run& run);
  // Many at once, which is quicker. Calls `on_rival` for each whose key may have been there before.
  void insert_all(std::span<const Run> runs, const std::function<void(const Run&)>& on_rival);
  void replace(const StoredRun& stored, const Run& run);
  void remove(const StoredRun& stored);
  void mark_day_of(const Run& run);

  // Due before the transaction ends.
  void save_days();

  std::optional<StoredRun> find(const Run& like);
  std::vector<StoredRun> of_job(std::string_view job_number);

  // The name of another cluster that has this very run.
  std::optional<std::string> other_cluster_of(const Run& run);

 private:
  // The columns that a Run does not hold as text. They must last until their statement has run.
  struct RowText {
    std::string key;
    std::string end_date;
  };

  void bind_row(Query& query, std::optional<std::int64_t> id, const Run& run, RowText& text);
  bool write(std::optional<std::int64_t> id, const Run& run);
  void erase(const StoredRun& stored);
  const std::string& end_date_of(const Run& run);

  const Database& database_;
  Cluster cluster_;
  Query insert_;
  Query insert_many_;
  Query find_;
  Query of_job_;
  Query elsewhere_;
  Query delete_run_;
  Query delete_estimate_;
  Query delete_measurement_;
  Query mark_day_;
  std::map<std::int64_t, DayOfRuns> added_by_day_;

  // Neighbours in a log nearly always end on the same day.
  std::int64_t marked_day_ = -1;
  Period cached_day_;
  std::string cached_date_;
};

}  // namespace jobmeter
