#pragma once

// Reads runs with their corrected figures.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/figures.h"
#include "reconciler/store/database.h"

namespace jobmeter {

class Query;

using RunVisitor = std::function<void(CorrectedRun&)>;

// The runs of a job, by time. "232" is enough for 232.server, and for the tasks of 232[].
void find_job(const Database& database, std::string_view id,
              const std::optional<std::string>& cluster, const RunVisitor& visit);

// The same for runs that have started and not ended, with their facts and their running totals.
// Without an id, it gives all.
std::vector<CorrectedRun> find_running_jobs(const Database& database,
                                            std::optional<std::string_view> id,
                                            const std::optional<std::string>& cluster);

// Finds what the nodes of a running job have counted so far, by host.
class RunningTotalLookup {
 public:
  explicit RunningTotalLookup(const Database& database);
  ~RunningTotalLookup();

  std::vector<NodeRecord> find(const std::string& cluster, std::string_view id_on_nodes,
                               std::int64_t start_time);

 private:
  std::unique_ptr<Query> query_;
};

// Finds the figure for a run that was read from a log again.
class FigureLookup {
 public:
  struct Figure {
    std::int64_t cput_s = 0;
    Evidence source = Evidence::kUnknown;
  };

  explicit FigureLookup(const Database& database);
  ~FigureLookup();

  std::optional<Figure> find(const Run& run);

 private:
  std::unique_ptr<Query> query_;
};

// Each list is a choice: a run passes if its column equals any entry.
struct RunFilter {
  using Choice = std::pair<std::string, std::vector<std::string>>;

  std::vector<Choice> choices;       // By column of the view.
  std::optional<std::string> under;  // The payer is this one or below it.
  std::optional<Period> ended;
  std::vector<std::string> flags;
  std::optional<std::int64_t> last;
  // If set, the view is `running`, without the jobs that were due before this time.
  std::optional<std::int64_t> running_after;
};

struct StoredValue {
  std::optional<std::string> text;
  bool is_number = false;
};

using RowVisitor = std::function<void(const std::vector<StoredValue>& row)>;

// What list_runs() can give: the columns of the view, and for `runs` those of
// charge_columns() too.
std::vector<std::string> listable_columns(const Database& database, bool of_running);

// `payer`, `cost` in money before grants, and `cost_SU` and so on for each other unit.
std::vector<std::string> charge_columns(const Database& database);

// By end time, or the running ones by their start.
void list_runs(const Database& database, const std::vector<std::string>& columns,
               const RunFilter& filter, const RowVisitor& visit);

// The same columns of one run after another.
class RunRowLookup {
 public:
  RunRowLookup(const Database& database, std::vector<std::string> columns);
  ~RunRowLookup();

  // A running job has only some of the columns, and the rest are unknown.
  void visit_row(const CorrectedRun& run, const RowVisitor& visit);

 private:
  const Database& database_;
  std::vector<std::string> columns_;
  std::unique_ptr<Query> ended_;
  std::unique_ptr<Query> running_;
};

// Columns of the view `odd_lines`.
void list_odd_lines(const Database& database, const std::vector<std::string>& columns,
                    std::string_view verdict, const RowVisitor& visit);

}  // namespace jobmeter
