#include "reconciler/billing/forecast.h"

#include <algorithm>

namespace jobmeter {

Forecast::Forecast(std::vector<Lot> lots, Cost per_day, std::int64_t today)
    : lots_(std::move(lots)), per_day_(per_day), day_(today) {
  note_running_out();
}

void Forecast::run_through(std::int64_t last_day) {
  while (day_ < last_day) {
    const std::int64_t next = day_ + 1;
    for (Lot& lot : lots_) {
      for (const auto& [day, amount] : lot.changes) {
        if (day == next) lot.left += amount;
      }
    }
    __int128 days = std::min(last_day - day_, days_without_news(next));
    if (const Cost pace = pace_on(next); !runs_out_ && pace > Cost())
      days = std::clamp<__int128>(left_on(next).parts / pace.parts, 1, days);
    draw(static_cast<std::int64_t>(days));
    note_running_out();
  }
}

Cost Forecast::left_on(std::int64_t day) const {
  Cost sum;
  for (const Lot& lot : lots_) {
    if (lot.covers(day)) sum += lot.left;
  }
  return sum;
}

// Zero while nothing is in force.
Cost Forecast::pace_on(std::int64_t day) const {
  Cost others;
  bool any = false;
  for (const Lot& lot : lots_) {
    any = any || lot.covers(day);
    if (lot.covers(day) && lot.left > Cost()) others += lot.others_per_day;
  }
  return any ? per_day_ + others : Cost();
}

// Until a lot begins, ends or changes.
std::int64_t Forecast::days_without_news(std::int64_t from) const {
  std::int64_t news = kNoEnd;
  const auto note = [&](std::int64_t day) { news = day > from ? std::min(news, day) : news; };
  for (const Lot& lot : lots_) {
    note(lot.first_day);
    note(lot.last_day + 1);
    for (const auto& [day, amount] : lot.changes) note(day);
  }
  return news - from;
}

void Forecast::draw(std::int64_t days) {
  Cost own{per_day_.parts * days};
  for (Lot& lot : lots_) {
    if (!lot.covers(day_ + 1) || lot.left <= Cost()) continue;
    lot.left -= std::min(lot.left, Cost{lot.others_per_day.parts * days});
    const Cost part = std::min(lot.left, own);
    lot.left -= part;
    own -= part;
  }
  day_ += days;
}

void Forecast::note_running_out() {
  const bool in_force =
      std::ranges::any_of(lots_, [&](const Lot& lot) { return lot.covers(day_); });
  if (runs_out_ || !in_force) return;
  const Cost pace = pace_on(day_);
  if (left() <= Cost() || (left() < pace && left_on(day_ + 1) < pace)) runs_out_ = day_;
}

}  // namespace jobmeter
