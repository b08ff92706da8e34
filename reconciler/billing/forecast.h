#pragma once

// Where a balance is heading, if use goes on at its pace. Days are counted by day_number().

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reconciler/billing/dates.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

class Forecast {
 public:
  static constexpr std::int64_t kNoEnd = 10'000'000;
  static constexpr std::int64_t kFurthestDays = 36'600;  // Nobody asks further ahead.

  static std::int64_t last_day_number(const std::string& until) {
    return until.empty() ? kNoEnd : day_number(until);
  }

  // Units that can be used from one day to another.
  struct Lot {
    std::int64_t first_day = 0;
    std::int64_t last_day = kNoEnd;
    Cost left;
    Cost others_per_day;                                 // If other payers share it.
    std::vector<std::pair<std::int64_t, Cost>> changes;  // Entries to come, each with its day.

    bool covers(std::int64_t day) const { return first_day <= day && day <= last_day; }
  };

  Forecast() = default;
  // `lots` are drawn on in their order, and are as the end of `today` leaves them.
  Forecast(std::vector<Lot> lots, Cost per_day, std::int64_t today);

  // Goes on to the end of that day.
  void run_through(std::int64_t last_day);

  Cost left() const { return left_on(day_); }
  // One that has expired keeps what lapsed.
  const std::vector<Lot>& lots() const { return lots_; }
  // The first day so far that left too little for the next.
  std::optional<std::int64_t> runs_out() const { return runs_out_; }

 private:
  Cost left_on(std::int64_t day) const;
  Cost pace_on(std::int64_t day) const;
  std::int64_t days_without_news(std::int64_t from) const;
  void draw(std::int64_t days);
  void note_running_out();

  std::vector<Lot> lots_;
  Cost per_day_;
  std::int64_t day_ = 0;
  std::optional<std::int64_t> runs_out_;
};

}  // namespace jobmeter
