#include "reconciler/billing/pace.h"

#include <algorithm>

namespace jobmeter {

std::string first_day_of_pace(const std::string& today) {
  return date_of_day(day_number(today) - kPaceDays + 1);
}

std::int64_t pace_days_since(const std::string& first_day, const std::string& today,
                             const SiteTerms& site) {
  const std::string first = std::max({first_day, first_day_of_pace(today), site.billing.from});
  return std::max<std::int64_t>(day_number(today) - day_number(first) + 1, 1);
}

Pace pace_of(const std::vector<DayUse>& use, const std::string& unit, std::string first_day,
             const std::string& today, const Policy& policy) {
  const std::string earliest = first_day_of_pace(today);
  Cost recent;
  for (const DayUse& one : use) {
    const Cost amount = one.counted_in(unit, policy.currency);
    if (one.date < earliest || one.date > today || amount == Cost()) continue;
    recent += amount;
    first_day = std::min(first_day, one.date);
  }
  const std::int64_t days = pace_days_since(first_day, today, policy.site);
  return {{recent.parts / days}, days};
}

}  // namespace jobmeter
