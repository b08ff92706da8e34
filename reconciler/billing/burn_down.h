#pragma once

// How a balance came to be what it is, and where it is heading.

#include <string>
#include <vector>

#include "reconciler/billing/balance.h"
#include "reconciler/billing/ledger.h"

namespace jobmeter {

struct DayLeft {
  std::string date;
  Cost left;  // At the day's end, of the grants in force on it.
  bool is_forecast = false;
};

// The first day that burn_down() can show.
std::string first_day_of_burn_down(const std::string& today);

// What was left on each day since the earliest grant in force began. Then the balance's forecast,
// until its grants expire or, if they never expire, run out. History and forecast each cover 366
// days at most. Empty if no grant is in force. `ledger` has not run yet.
std::vector<DayLeft> burn_down(const Balance& balance, Ledger ledger, const std::string& today);

}  // namespace jobmeter
