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

// Each day since the first of the grants in force began, and then a forecast at the balance's pace
// until they expire, or run out if they never do. Each of the two reaches a year at most. A spent
// balance has no forecast. Empty if no grant is in force.
std::vector<DayLeft> burn_down(const Policy& policy, const Calendar& calendar,
                               const Balance& balance, const std::vector<DayUse>& history,
                               std::int64_t now);

}  // namespace jobmeter
