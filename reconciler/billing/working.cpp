#include "reconciler/billing/working.h"

#include <fmt/format.h>

namespace jobmeter {

std::string working_of(const RateCharge& part, const Charge& charge, const BillableRun* run,
                       const Policy& policy) {
  const BillableRun none;
  const FormulaInput input = formula_input(run != nullptr ? *run : none, charge, policy);
  const Formula::Result fresh = part.formula.evaluate(input);
  const auto amount = amount_of(part, charge, policy);
  const bool still_holds =
      part.measure ||
      (run != nullptr &&
       fresh.amount ==
           (amount ? std::optional(charge.quantities.results.at(part.slot)) : std::nullopt));
  std::string text = still_holds ? part.formula.filled_in(input) : std::string(part.formula.text());
  const std::string& unit = part.unit(policy.currency);
  if (!amount)
    return fmt::format("{} = {}: unpriced{}", unit, text,
                       still_holds ? fmt::format(" ({})", fresh.fault) : "");
  if (const auto waived = waived_part(charge.terms, policy))
    text += fmt::format(", less {}%", format_percent(*waived));
  return fmt::format("{} = {} = {}", unit, text,
                     format_fraction({amount->parts, Cost::kPartsPerUnit}));
}

std::vector<std::string> workings_of(const Charge& charge, const BillableRun* run,
                                     const Policy& policy) {
  std::vector<std::string> workings;
  const Rate* rate = policy.rate(charge.terms.rate_id);
  if (rate == nullptr || charge.terms.status > ChargeStatus::kUnpriced) return workings;
  workings.reserve(rate->charges.size());
  for (const RateCharge& part : rate->charges)
    workings.push_back(working_of(part, charge, run, policy));
  return workings;
}

}  // namespace jobmeter
