#include "reconciler/billing/burn_down.h"

#include <algorithm>

namespace jobmeter {

std::string first_day_of_burn_down(const std::string& today) {
  return date_of_day(day_number(today) - kForecastDays);
}

std::vector<DayLeft> burn_down(const Balance& balance, Ledger ledger, const std::string& today) {
  if (!balance.in_force) return {};
  std::string first_day = today;
  std::string last_day = today;
  for (const GrantLeft& one : balance.grants) {
    if (one.in_force) first_day = std::min(first_day, one.from);
    last_day =
        std::max(last_day, one.until.empty() ? std::max(one.from, balance.runs_out) : one.until);
  }
  std::vector<DayLeft> days;
  for (std::string date = std::max(first_day, first_day_of_burn_down(today)); date <= today;
       date = day_after(date)) {
    ledger.run_through(date);
    days.push_back({date, ledger.left(balance.payer, balance.unit, date)});
  }
  if (balance.remaining() <= Cost() && !balance.next) return days;
  Forecast forecast = balance.forecast;
  const std::int64_t last = std::min(day_number(last_day), day_number(today) + kForecastDays);
  for (std::int64_t day = day_number(today) + 1; day <= last; ++day) {
    forecast.run_through(day);
    days.push_back({date_of_day(day), std::max(forecast.left(), Cost()), true});
  }
  return days;
}

}  // namespace jobmeter
