#pragma once

// Days are YYYY-MM-DD and months YYYY-MM, so that they sort as text.

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "reconciler/model/calendar.h"

namespace jobmeter {

inline constexpr Period kAllTime = {std::numeric_limits<std::int64_t>::min(),
                                    std::numeric_limits<std::int64_t>::max()};

// When a rate or a rule applies. Both days count; an empty one sets no limit.
struct Validity {
  std::string from;
  std::string until;
  Period period = kAllTime;

  bool covers(std::int64_t time) const { return period.begin <= time && time < period.end; }
  bool operator==(const Validity& other) const {
    return from == other.from && until == other.until;
  }
};

// `from` and `until` may each name a day, a month or a year. Throws std::invalid_argument.
Validity validity_of(const Calendar& calendar, std::string_view from, std::string_view until);

// Throws std::invalid_argument unless `month` is YYYY-MM.
Period month_period(const Calendar& calendar, std::string_view month);

// The date `days` days after the day of `time`.
std::string days_later(const Calendar& calendar, std::int64_t time, std::int64_t days);

std::string month_after(std::string_view month);
std::string month_before(std::string_view month);

}  // namespace jobmeter
