#include "reconciler/charging/priced_runs.h"

namespace jobmeter {

void for_each_priced_run(const Database& database, Period ended, const Policy& policy,
                         const std::function<void(const BillableRun&, const Charge&)>& visit) {
  RunDetail detail{policy.has_whole_node_rate()};
  for (const Rate& rate : policy.rates) detail.run_parts |= rate.run_parts;
  for_each_billable_run(database, ended, detail,
                        [&](const BillableRun& run) { visit(run, charge_for(run, policy)); });
}

}  // namespace jobmeter
