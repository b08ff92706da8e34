#include "reconciler/model/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "parsers/values.h"

namespace jobmeter {
namespace {

using Moment = cctz::time_point<cctz::seconds>;

std::string day_text(cctz::civil_second at) {
  return fmt::format("{:04}-{:02}-{:02}", at.year(), at.month(), at.day());
}

}  // namespace

Calendar::Calendar(std::string zone_name) : zone_name_(std::move(zone_name)) {
  if (zone_name_.empty() || !cctz::load_time_zone(zone_name_, &zone_)) {
    throw std::runtime_error(fmt::format(
        "unknown time zone '{}'; --timezone takes a name such as Europe/Oslo or UTC", zone_name_));
  }
}

std::string Calendar::system_zone_name() {
  if (const char* const variable = std::getenv("TZ"); variable != nullptr && *variable != '\0') {
    return variable + (*variable == ':' ? 1 : 0);
  }
  // The name, rather than the file, so that the database means the same on another machine.
  constexpr std::string_view kFolder = "zoneinfo/";
  const char* const file = "/etc/localtime";
  if (!std::filesystem::exists(file)) return "UTC";
  const std::string target = std::filesystem::canonical(file);
  const std::size_t folder = target.find(kFolder);
  return folder == std::string::npos ? file : target.substr(folder + kFolder.size());
}

void Calendar::keep_earlier_zone(const std::string& zone_name, const std::string& month) {
  const Calendar earlier(zone_name);
  const std::int64_t end = earlier.period(month).value().end;
  if (!earlier_.empty() && end <= earlier_.back().end + kDayS * 2) return;  // No month of its own.
  earlier_.push_back({earlier.zone_, end, cctz::civil_day(earlier.civil(end))});
}

cctz::civil_second Calendar::civil(std::int64_t time) const {
  const auto era = std::ranges::upper_bound(earlier_, time, {}, &Era::end);
  const auto at =
      cctz::convert(Moment(cctz::seconds(time)), era == earlier_.end() ? zone_ : era->zone);
  return era == earlier_.begin() ? at : std::max<cctz::civil_second>(at, era[-1].next_day);
}

std::int64_t Calendar::first_moment(cctz::civil_day day) const {
  const auto era = std::ranges::upper_bound(earlier_, day, {}, &Era::next_day);
  const std::int64_t time =
      cctz::convert(day, era == earlier_.end() ? zone_ : era->zone).time_since_epoch().count();
  if (era == earlier_.begin()) return time;
  return day == era[-1].next_day ? era[-1].end : std::max(time, era[-1].end);
}

std::string Calendar::day(std::int64_t time) const { return day_text(civil(time)); }

std::string Calendar::month(std::int64_t time) const {
  const std::string text = day(time);
  return text.substr(0, text.size() - 3);
}

std::string Calendar::date_time(std::int64_t time) const {
  const cctz::civil_second at = civil(time);
  return fmt::format("{} {:02}:{:02}:{:02}", day_text(at), at.hour(), at.minute(), at.second());
}

std::optional<Period> Calendar::period(std::string_view text) const {
  if (text.size() != 4 && text.size() != 7 && text.size() != 10) return std::nullopt;
  const std::string full = std::string(text) + std::string("0000-01-01").substr(text.size());
  const auto part = [&](std::size_t at, std::size_t length) {
    return parse_integer(std::string_view(full).substr(at, length)).value_or(0);
  };
  const cctz::civil_day first(part(0, 4), part(5, 2), part(8, 2));
  if (day_text(first) != full) return std::nullopt;
  cctz::civil_day next = first + 1;
  if (text.size() == 7) next = cctz::civil_month(first) + 1;
  if (text.size() == 4) next = cctz::civil_year(first) + 1;
  return Period{first_moment(first), first_moment(next)};
}

Period Calendar::day_around(std::int64_t time) const {
  const cctz::civil_day today(civil(time));
  return {first_moment(today), first_moment(today + 1)};
}

std::vector<Period> Calendar::days_in(Period period) const {
  std::vector<Period> days;
  for (std::int64_t time = period.begin; time < period.end; time = days.back().end)
    days.push_back({time, std::min(day_around(time).end, period.end)});
  return days;
}

std::int64_t Calendar::wall_clock_at(std::int64_t time) const {
  return cctz::convert(Moment(cctz::seconds(time)), zone_) - cctz::civil_second();
}

std::int64_t Calendar::time_at_wall_clock(std::int64_t reading, std::int64_t earliest) const {
  const auto moments = zone_.lookup(cctz::civil_second() + reading);
  const std::int64_t first = moments.pre.time_since_epoch().count();
  return first >= earliest ? first : moments.post.time_since_epoch().count();
}

std::int64_t Calendar::repeat_s(std::int64_t reading) const {
  const auto moments = zone_.lookup(cctz::civil_second() + reading);
  return std::max<std::int64_t>((moments.post - moments.pre).count(), 0);
}

}  // namespace jobmeter
