#include "reconciler/commands/recent_period.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <limits>

#include "reconciler/commands/period.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kRecentDays = 31;

}  // namespace

std::vector<Option> recent_period_options(const std::vector<Option>& own) {
  std::vector<Option> options = period_options();
  options.insert(options.begin(), {db_option(), {"cluster", "NAME", "only this cluster"}});
  options.insert(options.end(), own.begin(), own.end());
  options.push_back(format_option());
  return options;
}

Period recent_period(const Arguments& arguments, const Database& database) {
  const Calendar& calendar = database.calendar();
  const std::optional<Period> chosen = chosen_period(arguments, calendar);
  const std::int64_t limit = chosen ? chosen->end : std::numeric_limits<std::int64_t>::max();
  const std::int64_t latest = latest_end_before(database, limit, arguments.get("cluster"))
                                  .value_or(std::min<std::int64_t>(limit - 1, std::time(nullptr)));
  const bool is_month = arguments.has("month");
  const std::int64_t begin = is_month || arguments.has("from")
                                 ? chosen->begin
                                 : calendar.day_around(latest - (kRecentDays - 1) * kDayS).begin;
  return {begin, is_month || arguments.has("to")
                     ? limit
                     : calendar.day_around(std::max(latest, begin)).end};
}

std::string describe(Period period, const Calendar& calendar) {
  return fmt::format("from {} to {}", calendar.day(period.begin), calendar.day(period.end - 1));
}

}  // namespace jobmeter
