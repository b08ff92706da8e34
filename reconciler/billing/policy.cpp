#include "reconciler/billing/policy.h"

#include <algorithm>
#include <iterator>

namespace jobmeter {
namespace {

template <typename T>
const T* with_id(const std::vector<T>& all, std::int64_t id) {
  const auto found = std::ranges::lower_bound(all, id, {}, &T::id);
  return found != all.end() && found->id == id ? &*found : nullptr;
}

}  // namespace

const Rate* Policy::rate(std::int64_t id) const { return with_id(rates, id); }

const Grant* Policy::grant(std::int64_t id) const { return with_id(grants, id); }

std::vector<const Grant*> Policy::grants_of(std::string_view payer) const {
  std::vector<const Grant*> found;
  for (auto [at, end] = grants_by_payer.equal_range(payer); at != end; ++at) {
    if (!grants[at->second].removed) found.push_back(&grants[at->second]);
  }
  return found;
}

std::vector<const Grant*> Policy::grants_open_to(std::string_view payer,
                                                 std::string_view date) const {
  std::vector<const Grant*> found = grants_of(payer);
  for (const std::string& above : payers.ancestors_on(payer, date)) {
    std::ranges::copy_if(grants_of(above), std::back_inserter(found), &Grant::shared);
  }
  return found;
}

std::vector<const Limit*> Policy::limits_on(std::string_view payer, std::string_view date) const {
  std::vector<const Limit*> found;
  if (limits.empty()) return found;
  for (const std::string& holder : payers.line_on(payer, date)) {
    for (auto [at, end] = limits_by_payer.equal_range(holder); at != end; ++at) {
      const Limit& limit = limits[at->second];
      if (!limit.removed && limit.validity.covers_day(date)) found.push_back(&limit);
    }
  }
  return found;
}

const UnitPrice* Policy::price(std::int64_t id) const { return with_id(prices, id); }

bool Policy::has_price() const { return !std::ranges::all_of(prices, &UnitPrice::removed); }

bool Policy::has_whole_node_rate() const {
  return std::ranges::any_of(rates, [](const Rate& one) { return one.whole_node && !one.removed; });
}

bool Policy::has_rate_for(std::string_view item) const {
  return std::ranges::any_of(rates,
                             [&](const Rate& one) { return one.item == item && !one.removed; });
}

bool Policy::charges_in(const std::string& unit) const {
  return std::ranges::any_of(
      rates, [&](const Rate& one) { return !one.removed && one.charges_in(unit, currency); });
}

std::vector<std::string> Policy::charged_units() const {
  std::vector<std::string> units;
  if (has_price() || charges_in(currency.code)) units.push_back(currency.code);
  for (const Rate& rate : rates) {
    for (const RateCharge& charge : rate.charges) {
      if (!rate.removed && std::ranges::count(units, charge.unit(currency)) == 0)
        units.push_back(charge.unit(currency));
    }
  }
  return units;
}

}  // namespace jobmeter
