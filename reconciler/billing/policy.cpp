#include "reconciler/billing/policy.h"

#include <algorithm>

namespace jobmeter {
namespace {

template <typename T>
const T* with_id(const std::vector<T>& all, std::int64_t id) {
  const auto found = std::ranges::lower_bound(all, id, {}, &T::id);
  return found != all.end() && found->id == id ? &*found : nullptr;
}

}  // namespace

const Rate* Policy::rate(std::int64_t id) const { return with_id(rates, id); }

const UnitPrice* Policy::price(std::int64_t id) const { return with_id(prices, id); }

bool Policy::has_whole_node_rate() const {
  return std::ranges::any_of(rates, [](const Rate& one) { return one.whole_node && !one.removed; });
}

bool Policy::charges_in(const std::string& unit) const {
  return std::ranges::any_of(
      rates, [&](const Rate& one) { return !one.removed && one.charges_in(unit, currency); });
}

}  // namespace jobmeter
