#include "reconciler/billing/ledger.h"

#include <algorithm>
#include <tuple>

#include "parsers/values.h"

namespace jobmeter {
namespace {

std::string month_of(std::string_view date) { return std::string(date.substr(0, 7)); }

void lay_out(const Grant& grant, const Calendar& calendar, std::string_view last_date,
             std::vector<Allocation>& allocations) {
  const auto& [from, until, period] = grant.validity;
  if (!grant.monthly) return allocations.push_back({&grant, from, until});
  // No run ends later, whatever year was typed.
  const std::string last_month =
      std::min(calendar.month(kLatestTime),
               month_of(until.empty() ? std::max<std::string_view>(last_date, from) : until));
  for (std::string month = month_of(from); month <= last_month; month = month_after(month)) {
    const std::string last_day = calendar.day(month_period(calendar, month).end - 1);
    allocations.push_back({&grant, std::max(from, month + "-01"),
                           until.empty() ? last_day : std::min(until, last_day)});
  }
}

bool applies(const UnitPrice& price, std::string_view unit, std::string_view payer_class,
             std::string_view month) {
  return !price.removed && price.unit == unit && price.from_month <= month &&
         (price.payer_class.empty() || price.payer_class == payer_class);
}

std::int64_t site_year_of(std::string_view month, const SiteTerms& site) {
  const bool before_start = parse_integer(month.substr(5)).value_or(1) < site.year_starts;
  return parse_integer(month.substr(0, 4)).value_or(0) - (before_start ? 1 : 0);
}

}  // namespace

Ledger::Ledger(const Policy& policy, const Calendar& calendar, std::string_view payer,
               std::string_view last_date)
    : policy_(policy) {
  for (const Grant& grant : policy.grants) {
    if (!grant.removed && grant.payer == payer) lay_out(grant, calendar, last_date, allocations_);
  }
  // The amount comes before the id, so that the order in which grants were entered changes nothing.
  std::ranges::sort(allocations_, {}, [](const Allocation& one) {
    return std::tuple(one.until.empty(), std::string_view(one.until), std::string_view(one.from),
                      one.grant->amount, one.grant->id);
  });
}

Cost Ledger::draw(const DayUse& use) {
  if (month_.empty() || !use.date.starts_with(month_)) {
    month_ = month_of(use.date);
    allocations_of_month_.clear();
    for (std::size_t i = 0; i < allocations_.size(); ++i) {
      const Allocation& one = allocations_[i];
      if (one.from.starts_with(month_) || one.covers(month_ + "-01"))
        allocations_of_month_.push_back(i);
    }
  }
  const std::string& currency = policy_.currency.code;
  const Cost money = use.unit == currency
                         ? use.amount
                         : put_price_on(use, draw_on_grants(use.date, use.unit, use.amount));
  draw_on_grants(use.date, currency, money);
  return money;
}

// Returns what they leave uncovered, which also overdraws the last of them.
Cost Ledger::draw_on_grants(const std::string& date, const std::string& unit, Cost amount) {
  Allocation* last = nullptr;
  for (const std::size_t index : allocations_of_month_) {
    Allocation& one = allocations_[index];
    if (one.grant->unit != unit || !one.covers(date)) continue;
    last = &one;
    const Cost covered = std::min(amount, one.remaining());
    if (covered <= Cost()) continue;
    one.used += covered;
    settlements_[month_].covered[{unit, one.grant->id}] += covered;
    amount -= covered;
  }
  if (last != nullptr) last->used += amount;
  return amount;
}

Cost Ledger::put_price_on(const DayUse& use, Cost amount) {
  if (!is_invoiced(use.unit, use.payer_class, month_, policy_)) return {};
  const auto rank = [](const UnitPrice& price) {
    return std::tuple(!price.payer_class.empty(), price.above, std::string_view(price.from_month));
  };
  Cost& so_far = invoiced_[{site_year_of(month_, policy_.site), use.unit}];
  Cost money;
  while (amount > Cost()) {
    const UnitPrice* tier = nullptr;
    Cost step = amount;
    for (const UnitPrice& price : policy_.prices) {
      if (!applies(price, use.unit, use.payer_class, month_)) continue;
      if (price.above > so_far) {
        step = std::min(step, price.above - so_far);
      } else if (tier == nullptr || rank(price) > rank(*tier)) {
        tier = &price;
      }
    }
    if (tier != nullptr) {
      settlements_[month_].priced[tier->id] += step;
      money += cost_of(step, tier->price);
    }
    so_far += step;
    amount -= step;
  }
  return money;
}

bool is_invoiced(std::string_view unit, std::string_view payer_class, std::string_view month,
                 const Policy& policy) {
  return unit == policy.currency.code ||
         std::ranges::any_of(policy.prices, [&](const UnitPrice& price) {
           return applies(price, unit, payer_class, month);
         });
}

}  // namespace jobmeter
