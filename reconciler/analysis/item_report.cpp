#include "reconciler/analysis/item_report.h"

#include <algorithm>

#include "reconciler/billing/list_price.h"

namespace jobmeter {

bool ItemReport::has_keys() const {
  return std::ranges::all_of(
      keys_, [](const ReportKey& key) { return key.is_time() || key.is_of_payer(); });
}

bool ItemReport::needs_days() const {
  return std::ranges::any_of(keys_, [](const ReportKey& key) {
    return key.by == GroupBy::kDay || key.by > GroupBy::kPayer;
  });
}

const ReportKey* ItemReport::time_key() const {
  const auto found = std::ranges::find_if(keys_, &ReportKey::is_time);
  return found == keys_.end() ? nullptr : &*found;
}

void ItemReport::add(const ItemCharge& charge, std::int64_t time, const Policy& policy) {
  const ReportKey* over_time = time_key();
  ItemUse& use = rows_[{std::string(over_time != nullptr ? over_time->of_date(charge.date) : ""),
                        charge.payer(), charge.item}];
  use.sums += charge.sums;
  use.is_partly_unpriced = use.is_partly_unpriced || is_unpriced(charge);
  for (const auto& [unit, amount] : amounts_of(charge.charge, policy))
    use.amounts[std::string(unit)] += amount;
  const auto cost = value_in(unit_, charge.charge, month_of(charge.date), policy);
  if (!cost) return;
  add_if_known(use.cost, cost);
  add_if_known(cost_, cost);
  if (!has_keys()) return;
  std::array<std::string, kMostKeys> name;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    name.at(i) = keys_[i].is_time() ? keys_[i].of_date(charge.date)
                                    : keys_[i].of_payer(charge.payer(), time, policy.payers);
  }
  costs_[{name[0], name[1]}] += *cost;
}

}  // namespace jobmeter
