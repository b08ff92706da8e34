#include "reconciler/charging/priced_runs.h"

namespace jobmeter {
namespace {

void name_parents(ReportedRun& run, const Payers& payers) {
  constexpr int kMostLevels = 32;  // Dated rules can make a loop.
  run.parent_payer = run.top_payer = run.payer;
  for (int level = 0; level < kMostLevels; ++level) {
    const std::string_view parent = payers.detail(RuleKind::kParent, run.top_payer, run.start_time);
    if (parent.empty()) return;
    if (level == 0) run.parent_payer = parent;
    run.top_payer = parent;
  }
}

}  // namespace

void for_each_priced_run(const Database& database, Period ended, const Policy& policy,
                         const std::function<void(const BillableRun&, const Charge&)>& visit) {
  RunDetail detail{policy.has_whole_node_rate()};
  for (const Rate& rate : policy.rates) detail.run_parts |= rate.run_parts;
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
    name_parents(run, policy.payers);
    run.occupied_core_s = core_s_occupied_by(run, policy);
    const auto amounts = amounts_of(charge, policy);
    const auto found = amounts.find(unit);
    run.billed = !amounts.empty();
    run.cost = found == amounts.end() ? std::nullopt : std::optional(found->second);
    visit(run);
  });
}

}  // namespace jobmeter
