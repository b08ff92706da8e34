#pragma once

// How fast units are being used.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/billing/ledger.h"

namespace jobmeter {

// A pace is averaged over this many days at most, up to today.
inline constexpr std::int64_t kPaceDays = 30;

struct Pace {
  Cost per_day;
  std::int64_t days = kPaceDays;
};

std::string first_day_of_pace(const std::string& today);

// How many of those days are on or after both `first_day` and the start of billing. At least one.
std::int64_t pace_days_since(const std::string& first_day, const std::string& today,
                             const SiteTerms& site);

// The days before both `first_day` and the first use do not count: a project that is five days old
// has five days' pace.
Pace pace_of(const std::vector<DayUse>& use, const std::string& unit, std::string first_day,
             const std::string& today, const Policy& policy);

}  // namespace jobmeter
