#include "reconciler/imports/carbon_series.h"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <stdexcept>

#include "reconciler/billing/dates.h"
#include "reconciler/model/run.h"

namespace jobmeter {
namespace {

double number_between(std::string_view text, double least, double most, std::string_view what) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec == std::errc() && result.ptr == end && number >= least && number <= most)
    return number;
  throw std::invalid_argument(
      fmt::format("{} must be a number from {} to {}, not '{}'", what, least, most, text));
}

// A serial's fraction is rounded to the digits that the spreadsheet showed.
std::int64_t serial_clock_s(const std::string& cell, const SheetMoment& moment) {
  constexpr std::int64_t kStepS = 300;
  constexpr std::int64_t kErrorOfFourDecimalsS = 5;
  const std::int64_t shown_s = moment.clock_s.value_or(0);
  const std::int64_t clock_s = (shown_s + kStepS / 2) / kStepS * kStepS;
  if (std::abs(clock_s - shown_s) <= kErrorOfFourDecimalsS) return clock_s;
  throw std::invalid_argument(fmt::format(
      "'{}' has lost digits of its time; format the column as dates, and save it again", cell));
}

// When summer time ends, the second row with the same reading is the repeated hour.
std::int64_t series_time(const std::string& cell, DateOrder order,
                         const std::optional<Calendar>& zone, const StepsByTime& earlier) {
  SheetMoment moment = moment_in_cell(cell, order).value_or(SheetMoment());
  if (moment_of_serial(cell)) moment.clock_s = serial_clock_s(cell, moment);
  const std::string offset = moment.zone.empty() || moment.zone == "UTC" ? "Z" : moment.zone;
  cctz::time_point<cctz::seconds> midnight;
  if (!moment.clock_s ||
      !cctz::parse("%Y-%m-%d %Ez", moment.day + ' ' + offset, cctz::utc_time_zone(), &midnight))
    throw std::invalid_argument(fmt::format("'{}' is not a time such as 2026-03-01T14:00Z", cell));
  const std::int64_t reading = midnight.time_since_epoch().count() + *moment.clock_s;
  if (!moment.zone.empty()) return reading;
  if (!zone) {
    throw std::invalid_argument(fmt::format(
        "'{}' does not say its time zone; give --times-in UTC, or whichever it is", cell));
  }
  const std::int64_t time = zone->time_at_wall_clock(reading, 0);
  return earlier.contains(time) ? time + zone->repeat_s(reading) : time;
}

}  // namespace

double parse_grams_per_kwh(std::string_view text) {
  return number_between(text, 0, 5000, "the grams per kWh");
}

double parse_pue(std::string_view text) { return number_between(text, 1, 10, "the PUE"); }

SheetColumns carbon_columns() {
  return {{"time", {"datetime", "datetimeutc", "timestamp", "from"}},
          {"grams_per_kwh", {"gramsperkwh", "carbonintensity", "intensity"}}};
}

std::vector<CarbonStep> carbon_series_in(const Sheet& sheet, const SheetStyle& style,
                                         const std::optional<Calendar>& zone) {
  constexpr std::int64_t kLongestStepS = 3600;
  StepsByTime rows;
  for (const SheetRow& row : sheet.rows) {
    if (is_total(row.cell("time"))) continue;
    try {
      const std::int64_t time = series_time(row.cell("time"), style.date_order, zone, rows);
      if (time < 0 || time >= kLatestTime) throw row.error("the time is not from 1970 to 2099");
      const std::string cell = row.cell("grams_per_kwh");
      std::optional<double> grams;
      if (!cell.empty()) grams = parse_grams_per_kwh(plain_number(cell, style.decimal_mark));
      if (rows.emplace(time, grams).first->second != grams)
        throw row.error("an earlier row gives this time another factor");
    } catch (const std::invalid_argument& error) {
      throw row.error(error.what());
    }
  }
  std::vector<CarbonStep> series;
  for (const auto& [time, grams] : rows) {
    if (!series.empty()) series.back().period.end = std::min(series.back().period.end, time);
    if (grams) series.push_back({{time, time + kLongestStepS}, *grams});
  }
  if (series.empty()) throw std::runtime_error("no row has a factor");
  return series;
}

}  // namespace jobmeter
