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

// Later than any date.
inline constexpr std::string_view kLastDate = "9999-99-99";

// Whether `date` is no later than `until`, which is empty if there is no end.
inline bool is_by(std::string_view date, std::string_view until) {
  return until.empty() || date <= until;
}

// When a rate or a rule applies. Both days count; an empty one sets no limit.
struct Validity {
  std::string from;
  std::string until;
  Period period = kAllTime;

  bool covers(std::int64_t time) const { return period.begin <= time && time < period.end; }
  bool covers_day(std::string_view date) const { return from <= date && is_by(date, until); }
  bool operator==(const Validity& other) const {
    return from == other.from && until == other.until;
  }
};

// `from` and `until` may each name a day, a month or a year. Throws std::invalid_argument.
Validity validity_of(const Calendar& calendar, std::string_view from, std::string_view until);

// Throws std::invalid_argument unless `month` is YYYY-MM.
Period month_period(const Calendar& calendar, std::string_view month);

std::string months_later(std::string_view month, int months);
std::string month_after(std::string_view month);
std::string month_before(std::string_view month);

// The days from 1970-01-01 to a date, and back.
std::int64_t day_number(std::string_view date);
std::string date_of_day(std::int64_t number);
std::string day_after(std::string_view date);
std::string day_before(std::string_view date);

inline std::string month_of(std::string_view date) { return std::string(date.substr(0, 7)); }
std::string last_day_of_month(std::string_view month);

// The first month of the quarter, year or other period of `months` months that `month` is in.
// Periods count from the month `year_starts`, which is 1 for January.
std::string first_month_of_period(std::string_view month, int months, int year_starts);

}  // namespace jobmeter
