#include "reconciler/analysis/use_part.h"

#include <algorithm>

#include "reconciler/analysis/idle_cost.h"
#include "reconciler/analysis/waits.h"

namespace jobmeter {
namespace {

std::size_t efficiency_class_of(const Usage& usage, Evidence source) {
  const double tenth = kEfficiencySteps * usage.rated_cpu_s / std::max(usage.rated_core_s, 1.0);
  return kCpuSources * static_cast<std::size_t>(std::clamp(tenth, 0.0, kEfficiencySteps - 1.0)) +
         (source == Evidence::kEstimated ? 2
          : source == Evidence::kLogged  ? 1
                                         : 0);
}

}  // namespace

void set_to_run(UsePart& part, const ReportedRun& run, const Charge& charge, const Policy& policy,
                const WasteRule& rule) {
  static_cast<UseKey&>(part) = {
      run.user,    charge.terms.payer, run.start_time, run.cluster_id, run.program_id,
      run.group,   run.account,        run.queue,      run.qos,        charge.terms.payer_class,
      run.outcome, run.diagnosis,      run.ended_by};
  part.spread = {run.end_time - spread_s_of(run.start_time, run.end_time), run.end_time};
  part.end_time = run.end_time;
  part.run = &run;
  const std::optional<std::int64_t> occupied_core_s = core_s_occupied_by(run, policy);
  part.waste = waste_of(run, occupied_core_s, rule);
  part.worst_waste = part.waste ? weight_of_waste(*part.waste, run.walltime_s) : 0;

  part.amounts.clear();
  for (const auto& [unit, amount] : amounts_of(charge, policy)) {
    part.amounts.push_back(
        {unit, amount, part.waste ? idle_cost(unit, run, charge, *part.waste, policy) : Cost()});
  }
  Usage& usage = part.usage = usage_of(run);
  usage.occupied_core_s = static_cast<double>(occupied_core_s.value_or(0));
  usage.waste = waste_sums_of(run, part.waste, rule);
  usage.unbilled_runs = part.amounts.empty() ? 1 : 0;
  if (!part.amounts.empty() && charge.terms.is_on_invoice())
    usage.charged_core_s = static_cast<double>(charge.quantities.counts[kCoreHour]);

  part.by_efficiency.clear();
  if (run.cput_s && run.core_s > 0)
    part.by_efficiency.push_back(
        {efficiency_class_of(usage, run.cput_source), usage.core_s.or_zero()});
  part.waits.clear();
  if (run.wait_s)
    part.waits.push_back({size_class_of(run.core_count), std::max<std::int64_t>(*run.wait_s, 0)});
}

}  // namespace jobmeter
