#include "reconciler/analysis/idle_cost.h"

#include <algorithm>

namespace jobmeter {
namespace {

Fraction used_part(std::int64_t used, std::int64_t given) {
  return used < given ? Fraction{used, given} : Fraction{1};
}

UsedParts used_parts_of(const BillableRun& run, const Charge& charge, const Waste& waste) {
  UsedParts parts{.has_gpus = run.gpu_count > 0};
  // An exclusive run wastes whole nodes, but may pay only for its own cores.
  if (waste.idle_core_s)
    parts.cores =
        used_part(run.cput_s.value_or(0), run.usable_s(charge.quantities.counts[kCoreHour]));
  if (waste.idle_gpu_s) parts.gpus = used_part(run.gpu_busy_s.value_or(0), run.gpu_s.value_or(0));
  if (waste.idle_memory_bytes)
    parts.memory = used_part(run.needed_memory_bytes.value_or(0), run.memory_bytes.value_or(0));
  return parts;
}

}  // namespace

Cost idle_cost(std::string_view unit, const BillableRun& run, const Charge& charge,
               const Waste& waste, const Policy& policy) {
  const Rate* rate = billed_rate(charge.terms, policy);
  if (rate == nullptr) return {};
  const UsedParts parts = used_parts_of(run, charge, waste);
  FormulaInput input = formula_input(run, charge, policy);
  input.used_parts = &parts;
  Cost idle;
  for (const RateCharge& part : rate->charges) {
    const auto full = amount_of(part, charge, policy);
    if (!full || part.unit(policy.currency) != unit) continue;
    const auto used = part.formula.evaluate(input).amount;
    const Percent kept = waived_part(charge.terms, policy).value_or(Percent()).rest();
    if (used) idle += std::max(*full - kept.of(*used), Cost());
  }
  return idle;
}

}  // namespace jobmeter
