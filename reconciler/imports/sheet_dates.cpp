#include "reconciler/imports/sheet_dates.h"

#include <cctz/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "parsers/typed_text.h"
#include "parsers/values.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {
namespace {

constexpr std::string_view kDateDigits = "0123456789";

std::string iso_day(cctz::civil_day day) {
  return fmt::format("{:04}-{:02}-{:02}", day.year(), day.month(), day.day());
}

// The runs of digits and of letters, without the name of a weekday.
std::vector<std::string> date_words(std::string_view text) {
  if (text.size() == 8 && text.find_first_not_of(kDateDigits) == std::string_view::npos) {
    return {std::string(text.substr(0, 4)), std::string(text.substr(4, 2)),
            std::string(text.substr(6))};
  }
  std::vector<std::string> words;
  int previous = 0;
  for (const unsigned char c : text) {
    const int sort = std::isdigit(c) != 0 ? 1 : (std::isalpha(c) != 0 ? 2 : 0);
    if (sort != 0 && sort != previous) words.emplace_back();
    if (sort != 0) words.back() += static_cast<char>(std::tolower(c));
    previous = sort;
  }
  constexpr std::array<std::string_view, 7> kWeekdays = {"mon", "tue", "wed", "thu",
                                                         "fri", "sat", "sun"};
  if (words.size() == 4 && std::ranges::count(kWeekdays, words[0].substr(0, 3)) > 0)
    words.erase(words.begin());
  return words;
}

std::optional<cctz::civil_day> day_written(std::string_view text, DateOrder order) {
  std::vector<std::string> words = date_words(text);
  if (words.size() != 3) return std::nullopt;
  if (words[0].size() == 4 && !month_named(words[0])) {
    std::rotate(words.begin(), words.begin() + 1, words.end());
    order = DateOrder::kMonthFirst;
  } else if (month_named(words[0]) || month_named(words[1])) {
    order = month_named(words[0]) ? DateOrder::kMonthFirst : DateOrder::kDayFirst;
  } else if (order == DateOrder::kUnstated && std::ranges::count(text, '.') == 2) {
    order = DateOrder::kDayFirst;
  }
  const auto number = [](const std::string& word) {
    return month_named(word).value_or(word.size() > 4 ? 0 : parse_integer(word).value_or(0));
  };
  std::int64_t day = number(words[0]);
  std::int64_t month = number(words[1]);
  const std::int64_t year = number(words[2]) + (words[2].size() == 2 ? 2000 : 0);
  if (day == 0 || month == 0 || year < 1000) return std::nullopt;
  const bool year_may_be_first = words[2].size() == 2 && std::ranges::count(text, '-') == 2;
  if (order == DateOrder::kUnstated && year_may_be_first) {
    throw std::invalid_argument(fmt::format(
        "'{}' could be two dates; write the year in full, or give --date-order dmy or mdy", text));
  }
  if (order == DateOrder::kUnstated && day != month && day <= 12 && month <= 12) {
    throw std::invalid_argument(
        fmt::format("'{}' could be two dates; give --date-order dmy or mdy", text));
  }
  if (order == DateOrder::kMonthFirst || (order == DateOrder::kUnstated && month > 12)) {
    std::swap(day, month);
  }
  const cctz::civil_day date(year, month, day);
  return date.month() == month && date.day() == day ? std::optional(date) : std::nullopt;
}

// Reads "9:30", "09:30:00.000Z" or "9:30 PM". Tells whether it was a time of day.
bool read_clock(std::string_view text, SheetMoment& moment) {
  const auto take_digits = [&] {
    const std::string_view digits = text.substr(0, text.find_first_not_of(kDateDigits));
    text.remove_prefix(digits.size());
    return digits;
  };
  const auto take = [&](char mark) {
    const bool found = text.starts_with(mark);
    if (found) text.remove_prefix(1);
    return found;
  };
  std::int64_t hour = parse_integer(take_digits()).value_or(-1);
  const std::int64_t minute = take(':') ? parse_integer(take_digits()).value_or(-1) : -1;
  const std::int64_t second = take(':') ? parse_integer(take_digits()).value_or(-1) : 0;
  if (take('.')) take_digits();
  text = without_outer_spaces(text);
  if (const bool pm = boost::istarts_with(text, "pm"); pm || boost::istarts_with(text, "am")) {
    if (hour < 1 || hour > 12) return false;
    hour = hour % 12 + (pm ? 12 : 0);
    text = without_outer_spaces(text.substr(2));
  }
  if (std::min({hour, minute, second}) < 0 || hour > 24 || minute > 59 || second > 59) return false;
  moment.clock_s = hour * 3600 + minute * 60 + second;
  moment.zone = text;
  return moment.clock_s <= kDayS;
}

[[noreturn]] void refuse_time_of_day(std::string_view text) {
  throw std::invalid_argument(
      fmt::format("'{}' has a time of day, but only whole days count; write the date alone", text));
}

}  // namespace

std::optional<SheetMoment> moment_of_serial(std::string_view text) {
  std::string number(text);
  std::ranges::replace(number, ',', '.');
  if (std::min(number.find_first_not_of(kDateDigits), number.size()) != 5) return std::nullopt;
  const double serial = parse_decimal(number).value_or(0);
  constexpr double kSerialOf1970 = 25569;
  constexpr double kSerialOf2100 = 73051;
  if (serial < kSerialOf1970 || serial >= kSerialOf2100) return std::nullopt;
  const double days = std::floor(serial);
  SheetMoment moment{
      iso_day(cctz::civil_day(1970, 1, 1) + static_cast<std::int64_t>(days - kSerialOf1970))};
  if (serial != days) moment.clock_s = std::llround((serial - days) * kDayS);
  return moment;
}

std::optional<SheetMoment> moment_in_cell(std::string_view text, DateOrder order) {
  if (auto moment = moment_of_serial(text)) return moment;
  SheetMoment moment;
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    const std::size_t gap = text.find_last_of("T ", colon);
    if (gap == std::string_view::npos || !read_clock(text.substr(gap + 1), moment))
      return std::nullopt;
    text = text.substr(0, gap);
  }
  const auto day = day_written(text, order);
  if (!day) return std::nullopt;
  moment.day = iso_day(*day);
  return moment;
}

std::string first_day_in_cell(std::string_view text, DateOrder order) {
  const auto moment = moment_in_cell(text, order);
  if (!moment) return std::string(text);
  if (moment->clock_s > 0) refuse_time_of_day(text);
  return moment->day;
}

std::string last_day_in_cell(std::string_view text, DateOrder order, MidnightDay midnight) {
  const auto moment = moment_in_cell(text, order);
  if (!moment) return std::string(text);
  if (!moment->clock_s || moment->clock_s >= kDayS - 60) return moment->day;
  if (moment->clock_s > 0) refuse_time_of_day(text);
  // A database means the moment at which that day begins. A spreadsheet writes plain dates so too.
  if (midnight == MidnightDay::kIncluded) return moment->day;
  std::string day_before = iso_day(day_written(moment->day, order).value_or(cctz::civil_day()) - 1);
  if (midnight == MidnightDay::kExcluded) return day_before;
  throw std::invalid_argument(
      fmt::format("the end '{}' could mean two last days; give --midnight-day included for {} or "
                  "excluded for {}, or write the last day without a time",
                  text, moment->day, day_before));
}

std::optional<std::int64_t> month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths = {"jan", "feb", "mar", "apr", "may", "jun",
                                                        "jul", "aug", "sep", "oct", "nov", "dec"};
  const auto* const found = std::ranges::find(kMonths, word.substr(0, 3));
  return found == kMonths.end() ? std::nullopt : std::optional(found - kMonths.begin() + 1);
}

}  // namespace jobmeter
