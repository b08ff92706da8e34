#include "reconciler/billing/limit_balance.h"

#include <algorithm>

namespace jobmeter {

std::string first_month_under(const Limit& limit, const std::string& today, const SiteTerms& site) {
  return month_of(std::min(first_day_of_pace(today),
                           period_around(today, limit.recurrence, limit.validity, site).from));
}

Balance balance_under(const Limit& limit, std::vector<DayUse> use,
                      const std::vector<ReservedCharge>& reservations, const std::string& today,
                      const Policy& policy) {
  const auto is_elsewhere = [&](const DayUse& one) {
    return !policy.payers.is_at_or_below(one.payer, limit.payer, one.date);
  };
  std::erase_if(use, is_elsewhere);
  const Validity period = period_around(today, limit.recurrence, limit.validity, policy.site);
  Balance balance{.payer = limit.payer,
                  .unit = limit.unit,
                  .limit = &limit,
                  .granted = limit.amount,
                  .has_begun = true,
                  .in_force = true,
                  .limits = true,
                  .until = limit.validity.until};
  for (const DayUse& one : use) {
    if (period.covers_day(one.date)) balance.used += one.counted_in(limit.unit, policy.currency);
  }
  for (const ReservedCharge& one : reservations) {
    if (!is_elsewhere(one.use)) balance.reserved += one.use.counted_in(limit.unit, policy.currency);
  }
  if (period.until != limit.validity.until) balance.next = {day_after(period.until), limit.amount};

  const std::int64_t day = day_number(today);
  Forecast ahead({{day, Forecast::last_day_number(period.until), balance.remaining()}},
                 pace_of(use, limit.unit, limit.validity.from, today, policy).per_day, day);
  ahead.run_through(day + Forecast::kFurthestDays);
  if (const auto last = ahead.runs_out()) balance.runs_out = date_of_day(*last);
  return balance;
}

}  // namespace jobmeter
