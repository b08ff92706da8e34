#pragma once

// Rows of `run`, which has the facts, and of `figure`, which has what is derived from them.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "reconciler/model/figures.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/sqlite/query.h"
#include "reconciler/store/sqlite/row_inserter.h"

namespace jobmeter {

// A SELECT whose rows read_stored_run() takes, from `run AS r` and `figure AS f`. The columns in
// `first` come before those.
std::string select_runs(std::string_view condition, std::string_view first = "",
                        std::string_view from = "run AS r JOIN figure AS f ON f.run_id = r.id");
void read_stored_run(Query& query, StoredRun& stored);

// SQL for the number by which a row of `run` has its events, node records and pending mark.
inline constexpr std::string_view kJobNumberOfRun =
    "ifnull(job_id_raw, substr(job_id, 1, instr(job_id || '.', '.') - 1))";

// The bounds of the run keys of one job number: a key goes on with '.' or '/' after it.
std::pair<std::string, std::string> run_keys_of_job(std::string_view job_number);

class RunTable {
 public:
  RunTable(const Database& database, Cluster cluster);

  // Returns each run's id, or 0 where a run with that key is there.
  std::vector<std::int64_t> insert(std::span<const Run> runs, std::span<const Figures> figures);
  void replace_facts(std::int64_t id, const Run& run);
  void replace_figures(std::int64_t id, const Run& run, const Figures& figures);
  void remove(std::int64_t id);
  // Null for none.
  void set_running(std::string_view job_number, const Run* run,
                   std::optional<std::int64_t> due_time = std::nullopt);
  void note_conflict(std::int64_t id, std::int64_t source_id);

  std::optional<StoredRun> find(const Run& like);
  enum class Kind {
    kWhole,   // Given by one whole record.
    kPieced,  // Made of events or node records.
  };
  void for_each_of_job(std::string_view job_number, Kind kind,
                       const std::function<void(const StoredRun&)>& visit);

  // What its nodes call a job, if a stored run says that it is something else.
  std::optional<std::string> raw_id_of(std::string_view job_id);

  // Whether the job has another run than the one with this id.
  bool job_has_run_beside(std::string_view number, std::int64_t id);

  // The name of another cluster that has this very run.
  std::optional<std::string> other_cluster_of(const Run& run);

 private:
  void bind_facts(Query& query, std::optional<std::int64_t> id, const Run& run);
  void bind_figures(Query& query, std::int64_t id, const Run& run, const Figures& figures);
  std::optional<std::int64_t> request_id(const std::string& resources);
  const std::string& end_date_of(const Run& run);

  const Database& database_;
  Cluster cluster_;
  RowInserter new_runs_;
  Query replace_run_;
  RowInserter new_figures_;
  Query replace_figures_;
  Query delete_run_;
  Query delete_running_;
  Query insert_running_;
  Query find_;
  Query of_job_;
  Query beside_;
  Query raw_id_;
  Query elsewhere_;
  Query insert_request_;
  Query find_request_;
  std::unordered_map<std::string, std::int64_t> request_ids_;
  ProgramTable programs_;

  // Neighbours in a log nearly always end on the same day.
  Period cached_day_;
  std::string cached_date_;
};

}  // namespace jobmeter
