#include "reconciler/answers/report_periods.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "reconciler/billing/dates.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {

Period logged_part(const Database& database, Period period) {
  const auto ends = span_of_run_ends(database);
  if (!ends) return {};
  const Calendar& calendar = database.calendar();
  const std::int64_t now = std::time(nullptr);
  return {std::max(period.begin, calendar.day_around(ends->begin).begin),
          std::min({period.end, calendar.day_around(std::min(ends->end - 1, now)).end, now})};
}

std::optional<ReportWindow> window_before(const ReportWindow& window, const Calendar& calendar) {
  if (window.period.begin <= 0 || window.period.end > kLatestTime) return std::nullopt;
  return ReportWindow{period_before(window.period, calendar), window.at_end};
}

std::string explain_brackets(const Database& database, const ReportWindow& before,
                             const std::optional<std::string>& cluster) {
  const Calendar& calendar = database.calendar();
  std::string text = fmt::format("In brackets: {} to {}. ", calendar.day(before.period.begin),
                                 calendar.day(before.period.end - 1));
  const std::int64_t first_end = span_of_run_ends(database, cluster).value_or(Period()).begin;
  if (calendar.day_around(first_end).begin > before.period.begin) {
    text += fmt::format("The logs{} begin only on {}. ", cluster ? " of " + *cluster : "",
                        calendar.day(first_end));
  }
  return text;
}

bool can_compare(const ReportKeys& keys, Period period, const Calendar& calendar) {
  const std::optional<int> months = whole_months_in(period, calendar);
  return std::ranges::all_of(keys, [&](const ReportKey& key) {
    if (key.by == GroupBy::kYear) return months.value_or(1) % 12 == 0;
    return key.by == GroupBy::kMonth ? months.has_value() : key.by != GroupBy::kDay;
  });
}

}  // namespace jobmeter
