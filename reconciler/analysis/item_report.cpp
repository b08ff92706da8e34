#include "reconciler/analysis/item_report.h"

namespace jobmeter {

bool ItemReport::has_keys() const {
  return is_over_time(by_) || by_ == GroupBy::kPayer || by_ >= GroupBy::kParent;
}

std::string ItemReport::key_of(const ItemCharge& charge, const Payers& payers) const {
  if (is_over_time(by_)) return by_ == GroupBy::kDay ? charge.date : month_of(charge.date);
  if (by_ == GroupBy::kPayer) return charge.payer();
  const std::vector<std::string> above = payers.ancestors_on(charge.payer(), charge.date);
  if (above.empty()) return charge.payer();
  return by_ == GroupBy::kParent ? above.front() : above.back();
}

void ItemReport::add(const ItemCharge& charge, const Policy& policy) {
  const std::string key = has_keys() ? key_of(charge, policy.payers) : "";
  ItemUse& use = rows_[{is_over_time(by_) ? key : "", charge.payer(), charge.item}];
  use.sums += charge.sums;
  use.is_partly_unpriced = use.is_partly_unpriced || is_unpriced(charge);
  for (const auto& [unit, amount] : amounts_of(charge.charge, policy)) {
    use.amounts[std::string(unit)] += amount;
    if (unit != unit_) continue;
    cost_ = cost_.value_or(Cost()) + amount;
    if (has_keys()) costs_[key] += amount;
  }
}

}  // namespace jobmeter
