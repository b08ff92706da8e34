#include "reconciler/billing/dates.h"

#include <fmt/format.h>

#include <stdexcept>

#include "parsers/values.h"

namespace jobmeter {
namespace {

int number_in(std::string_view date, std::size_t begin, std::size_t digits) {
  return static_cast<int>(parse_integer(date.substr(begin, digits)).value_or(0));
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

std::string months_later(std::string_view month, int months) {
  const int index = number_in(month, 0, 4) * 12 + number_in(month, 5, 2) - 1 + months;
  return fmt::format("{:04}-{:02}", index / 12, index % 12 + 1);
}

std::string month_after(std::string_view month) { return months_later(month, 1); }

std::string month_before(std::string_view month) { return months_later(month, -1); }

std::int64_t day_number(std::string_view date) {
  return cctz::civil_day(number_in(date, 0, 4), number_in(date, 5, 2), number_in(date, 8, 2)) -
         cctz::civil_day();
}

std::string date_of_day(std::int64_t number) {
  const cctz::civil_day day = cctz::civil_day() + number;
  return fmt::format("{:04}-{:02}-{:02}", day.year(), day.month(), day.day());
}

std::string day_after(std::string_view date) { return date_of_day(day_number(date) + 1); }

std::string day_before(std::string_view date) { return date_of_day(day_number(date) - 1); }

std::string last_day_of_month(std::string_view month) {
  const cctz::civil_month next =
      cctz::civil_month(number_in(month, 0, 4), number_in(month, 5, 2)) + 1;
  return date_of_day(cctz::civil_day(next) - 1 - cctz::civil_day());
}

std::string first_month_of_period(std::string_view month, int months, int year_starts) {
  return months_later(month, -((number_in(month, 5, 2) - year_starts + 12) % months));
}

}  // namespace jobmeter
