// What units are worth in money before grants. An invoice charges only for the units that no grant
// covers, tier by tier, so it may come to less.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/policy.h"

namespace jobmeter {

// The price that an invoice puts on a payer's next unit, once `so_far` are invoiced in the site's
// year. Null if none holds.
const UnitPrice* price_at(Cost so_far, std::string_view unit, std::string_view payer_class,
                          std::string_view month, const Policy& policy);

// The price of the first tier that is not free, as a free tier is like a grant.
std::optional<Price> list_price(std::string_view unit, std::string_view payer_class,
                                std::string_view month, const Policy& policy);

// An amount that is charged in one unit, as it counts in `unit`: itself, its worth in the currency,
// or nothing.
std::optional<Cost> value_in(std::string_view unit, Cost amount, std::string_view charged_unit,
                             std::optional<Price> list, const Policy& policy);
// The sum of that over a charge, at the prices of `month`.
std::optional<Cost> value_in(std::string_view unit, const Charge& charge, std::string_view month,
                             const Policy& policy);

// Whether a cost in that unit may hold other units at their price.
inline bool values_units(std::string_view unit, const Policy& policy) {
  return unit == policy.currency.code && policy.has_price();
}

inline constexpr const char* kUnitsValuedNote =
    "Costs count units at their price, before grants and volume tiers, so an invoice can be lower.";

struct ListedPrice {
  std::string unit;
  std::string payer_class;
  std::string from_month;
  std::optional<Price> price;
};

// Every step of list_price(), for the views.
std::vector<ListedPrice> all_list_prices(const Policy& policy);

}  // namespace jobmeter
