#pragma once

// How a balance came to be what it is, and where it is heading.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/billing/balance.h"

namespace jobmeter {

struct DayLeft {
  std::string date;
  Cost left;  // At the day's end, of the grants in force on it.
  bool is_forecast = false;
};

// What was left on each day since the earliest grant in force began. Then a forecast at the
// balance's pace, until the grants expire or, if they never expire, run out. History and forecast
// each cover 366 days at most. A spent balance has no forecast. Empty if no grant is in force.
std::vector<DayLeft> burn_down(const Policy& policy, const Calendar& calendar,
                               const Balance& balance, const std::vector<DayUse>& history,
                               std::int64_t now);

}  // namespace jobmeter
