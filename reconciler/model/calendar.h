#pragma once

// Days and months in a database's one time zone.

#include <cctz/time_zone.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

inline constexpr std::int64_t kDayS = 86'400;

// Epoch seconds from `begin` up to, but not including, `end`.
struct Period {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t length_s() const { return end > begin ? end - begin : 0; }
  Period overlap_with(Period other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const Period&) const = default;
};

class Calendar {
 public:
  // Throws if there is no such zone.
  explicit Calendar(std::string zone_name);

  static std::string system_zone_name();

  // Leaves the days up to the end of `month` as they were in an earlier zone, so that closed months
  // keep their runs. Call for the earliest zone first.
  void keep_earlier_zone(const std::string& zone_name, const std::string& month);

  const std::string& zone_name() const { return zone_name_; }

  std::string day(std::int64_t time) const;        // YYYY-MM-DD
  std::string month(std::int64_t time) const;      // YYYY-MM
  std::string date_time(std::int64_t time) const;  // YYYY-MM-DD HH:MM:SS

  // The year, month or day that YYYY, YYYY-MM or YYYY-MM-DD names.
  std::optional<Period> period(std::string_view text) const;
  Period day_around(std::int64_t time) const;
  std::vector<Period> days_in(Period period) const;  // The first and last are cut to fit.

  // A wall-clock reading is counted in seconds since 1970-01-01 00:00 on that clock.
  std::int64_t wall_clock_at(std::int64_t time) const;
  // If the clock shows `reading` twice, as when summer time ends, gives the first such moment that
  // is not before `earliest`.
  std::int64_t time_at_wall_clock(std::int64_t reading, std::int64_t earliest) const;
  // If the clock shows `reading` twice, the seconds between the two moments. Otherwise 0.
  std::int64_t repeat_s(std::int64_t reading) const;

 private:
  struct Era {
    cctz::time_zone zone;
    std::int64_t end = 0;
    cctz::civil_day next_day;
  };

  cctz::civil_second civil(std::int64_t time) const;
  std::int64_t first_moment(cctz::civil_day day) const;

  std::vector<Era> earlier_;
  std::string zone_name_;
  cctz::time_zone zone_;
};

}  // namespace jobmeter
