#pragma once

// Dates and times as spreadsheets write them. Where one could mean two things, these functions
// throw std::invalid_argument.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jobmeter {

enum class DateOrder { kUnstated, kDayFirst, kMonthFirst };

// Whether an end such as "2027-01-01 00:00" includes the day that it names.
enum class MidnightDay { kUnstated, kIncluded, kExcluded };

struct SheetMoment {
  std::string day;                      // YYYY-MM-DD
  std::optional<std::int64_t> clock_s;  // Since that day began.
  std::string zone;                     // Whatever follows the time, such as "+02:00".
};

std::optional<SheetMoment> moment_in_cell(std::string_view text, DateOrder order);

// Reads a date serial: days since 1900 as spreadsheets count them, with the time as a fraction.
std::optional<SheetMoment> moment_of_serial(std::string_view text);

// YYYY-MM-DD of the start or the end of a period of whole days. What is no date, such as a month or
// a year, comes back as it is.
std::string first_day_in_cell(std::string_view text, DateOrder order);
std::string last_day_in_cell(std::string_view text, DateOrder order, MidnightDay midnight);

// 1 to 12, for an English name or its first three letters, in lower case.
std::optional<std::int64_t> month_named(std::string_view word);

}  // namespace jobmeter
