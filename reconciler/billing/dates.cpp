#include "reconciler/billing/dates.h"

#include <fmt/format.h>

#include <stdexcept>

#include "parsers/values.h"

namespace jobmeter {
namespace {

std::string shifted_month(std::string_view month, int by) {
  const std::int64_t index = parse_integer(month.substr(0, 4)).value_or(0) * 12 +
                             parse_integer(month.substr(5)).value_or(0) - 1 + by;
  return fmt::format("{:04}-{:02}", index / 12, index % 12 + 1);
}

}  // namespace

Validity validity_of(const Calendar& calendar, std::string_view from, std::string_view until) {
  const auto period_of = [&](std::string_view text) {
    const auto period = calendar.period(text);
    if (period) return *period;
    throw std::invalid_argument(
        fmt::format("'{}' is not a date; write YYYY-MM-DD, YYYY-MM or YYYY", text));
  };
  Validity validity;
  if (!from.empty()) {
    validity.period.begin = period_of(from).begin;
    validity.from = calendar.day(validity.period.begin);
  }
  if (!until.empty()) {
    validity.period.end = period_of(until).end;
    validity.until = calendar.day(validity.period.end - 1);
  }
  if (validity.period.end <= validity.period.begin) {
    throw std::invalid_argument(fmt::format("the end, {}, is before the start, {}", until, from));
  }
  return validity;
}

Period month_period(const Calendar& calendar, std::string_view month) {
  const auto period = calendar.period(month);
  if (period && month.size() == std::string_view("YYYY-MM").size()) return *period;
  throw std::invalid_argument(fmt::format("'{}' is not a month; write YYYY-MM", month));
}

// Counted from noon, which no change of the clocks moves to another day.
std::string days_later(const Calendar& calendar, std::int64_t time, std::int64_t days) {
  return calendar.day(calendar.day_around(time).begin + days * kDayS + kDayS / 2);
}

std::string month_after(std::string_view month) { return shifted_month(month, 1); }

std::string month_before(std::string_view month) { return shifted_month(month, -1); }

}  // namespace jobmeter
