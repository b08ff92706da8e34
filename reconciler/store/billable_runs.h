#pragma once

// Runs as pricing and reports read them.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/analysis/reported_run.h"
#include "reconciler/billing/billable_run.h"
#include "reconciler/billing/payers.h"
#include "reconciler/store/database.h"

namespace jobmeter {

using ReportedRunVisitor = std::function<void(const ReportedRun&)>;

// Visits the runs that ended in a period. Each run's recorded nodes take a query of their own, so
// without `with_recorded_nodes` only exclusive runs come with them.
void for_each_billable_run(const Database& database, Period ended, bool with_recorded_nodes,
                           const ReportedRunVisitor& visit);

// The same for the runs that lasted into a period, and for those of some rows of `day_sum`.
void for_each_run_during(const Database& database, Period period, bool with_recorded_nodes,
                         const ReportedRunVisitor& visit);
void for_each_run_of_sums(const Database& database, const std::vector<std::int64_t>& sum_ids,
                          bool with_recorded_nodes, const ReportedRunVisitor& visit);

// Visits the runs whose key begins with `prefix` and goes on with no digit. So job 1 does not cost
// the reading of jobs 10 to 19, 100 to 199, and so on.
void for_each_run_keyed(const Database& database, std::string_view prefix,
                        const std::function<void(const BillableRun&)>& visit);

// Visits the running jobs that are due after `time`, with their facts alone. A job that is
// suspended or has no time limit counts as due 90 days after its start.
void for_each_job_due_after(const Database& database, std::int64_t time,
                            const std::function<void(BillableRun&)>& visit);
// The same for the jobs that go to `payers`. In the service too, they are not filtered by caller.
void for_each_job_of_payers(const Database& database, const PayerNames& payers, const Payers& rules,
                            std::int64_t time, const std::function<void(BillableRun&)>& visit);

// Visits some of a cluster's latest 100,000 runs: the largest of each queue and QOS, with GPUs and
// without, and one for each of the last 100 different requests.
void for_each_sample_run(const Database& database, const Cluster& cluster,
                         const std::function<void(BillableRun&)>& visit);
// Among the same 100,000 runs: the users who named no account, each with their group.
std::map<std::string, std::string> users_without_account(const Database& database,
                                                         const Cluster& cluster);

class BillableReader;

// For looking up many runs, one by one.
class RunFinder {
 public:
  explicit RunFinder(const Database& database);
  ~RunFinder();

  // Null if there is none. The run is valid until the next call.
  const BillableRun* find(std::string_view run_key);
  const BillableRun* find_running(std::string_view run_key, std::string_view id_on_nodes);

 private:
  const Database& database_;
  std::unique_ptr<BillableReader> reader_;
  std::unique_ptr<BillableReader> running_;
  BillableRun run_;
};

}  // namespace jobmeter
