#include "reconciler/pipeline/priced_runs.h"

#include <algorithm>

namespace jobmeter {

void for_each_priced_run(const Database& database, Period ended, const Policy& policy,
                         const std::function<void(const BillableRun&, const Charge&)>& visit) {
  const RunDetail detail{policy.has_whole_node_rate(),
                         std::ranges::any_of(policy.rates, &Rate::has_formula)};
  for_each_billable_run(database, ended, detail,
                        [&](const BillableRun& run) { visit(run, charge_for(run, policy)); });
}

void for_each_reported_run(const Database& database, Period period, bool with_recorded_nodes,
                           const Policy& policy, std::string_view unit,
                           const std::function<void(const ReportedRun&)>& visit) {
  with_recorded_nodes = with_recorded_nodes || policy.has_whole_node_rate();
  for_each_run_during(database, period, with_recorded_nodes, [&](ReportedRun& run) {
    const Charge charge = charge_for(run, policy);
    run.payer = charge.terms.payer;
    const auto amounts = amounts_of(charge, policy);
    const auto found = amounts.find(unit);
    run.billed = !amounts.empty();
    run.cost = found == amounts.end() ? std::nullopt : std::optional(found->second);
    visit(run);
  });
}

}  // namespace jobmeter
