#include "reconciler/charging/priced_runs.h"

namespace jobmeter {

void for_each_priced_run(const Database& database, Period ended, const Policy& policy,
                         const std::function<void(const ReportedRun&, const Charge&)>& visit) {
  for_each_billable_run(database, ended, policy.has_whole_node_rate(),
                        [&](const ReportedRun& run) { visit(run, charge_for(run, policy)); });
}

}  // namespace jobmeter
