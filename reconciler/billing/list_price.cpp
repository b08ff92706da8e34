#include "reconciler/billing/list_price.h"

#include <set>
#include <tuple>

namespace jobmeter {

const UnitPrice* price_at(Cost so_far, std::string_view unit, std::string_view payer_class,
                          std::string_view month, const Policy& policy) {
  const auto rank = [](const UnitPrice& price) {
    return std::tuple(!price.payer_class.empty(), price.above, std::string_view(price.from_month));
  };
  const UnitPrice* tier = nullptr;
  for (const UnitPrice& price : policy.prices) {
    if (price.applies(unit, payer_class, month) && price.above <= so_far &&
        (tier == nullptr || rank(price) > rank(*tier)))
      tier = &price;
  }
  return tier;
}

std::optional<Price> list_price(std::string_view unit, std::string_view payer_class,
                                std::string_view month, const Policy& policy) {
  std::set<Cost> thresholds;
  for (const UnitPrice& price : policy.prices) {
    if (price.applies(unit, payer_class, month)) thresholds.insert(price.above);
  }
  for (const Cost above : thresholds) {
    const Price price = price_at(above, unit, payer_class, month, policy)->price;
    if (price != Price()) return price;
  }
  return thresholds.empty() ? std::nullopt : std::optional(Price());
}

std::optional<Cost> value_in(std::string_view unit, Cost amount, std::string_view charged_unit,
                             std::optional<Price> list, const Policy& policy) {
  if (charged_unit == unit) return amount;
  return list && unit == policy.currency.code ? std::optional(cost_of(amount, *list))
                                              : std::nullopt;
}

std::optional<Cost> value_in(std::string_view unit, const Charge& charge, std::string_view month,
                             const Policy& policy) {
  std::optional<Cost> sum;
  for (const auto& [charged, amount] : amounts_of(charge, policy)) {
    const auto list = list_price(charged, charge.terms.payer_class, month, policy);
    add_if_known(sum, value_in(unit, amount, charged, list, policy));
  }
  return sum;
}

std::vector<ListedPrice> all_list_prices(const Policy& policy) {
  std::set<std::tuple<std::string, std::string, std::string>> steps;
  for (const UnitPrice& one : policy.prices) {
    for (const UnitPrice& other : policy.prices) {
      if (!one.removed && !other.removed && one.unit == other.unit)
        steps.emplace(one.unit, one.payer_class, other.from_month);
    }
  }
  std::vector<ListedPrice> prices;
  prices.reserve(steps.size());
  for (const auto& [unit, payer_class, month] : steps)
    prices.push_back({unit, payer_class, month, list_price(unit, payer_class, month, policy)});
  return prices;
}

}  // namespace jobmeter
