#include "reconciler/figures/sweep.h"

#include <algorithm>

namespace jobmeter {

std::vector<std::int64_t> Sweep::days_to_add() const {
  std::vector<std::int64_t> days;
  std::int64_t next = 0;
  for (const std::int64_t day : unvisited_) {
    for (next = std::max(next, day - kHistoryDaysBack); next <= day + kHistoryDaysAhead; ++next)
      days.push_back(next);
  }
  return days;
}

void Sweep::add(std::int64_t day, std::vector<RunProfile> profiles, const VisitDay& visit) {
  const std::int64_t due = unvisited_.front();
  history_.advance_to(due);
  history_.add_day(profiles);
  if (day >= due) ahead_[day] = std::move(profiles);
  if (day < due + kHistoryDaysAhead) return;
  visit(due, ahead_[due], history_);
  ahead_.erase(ahead_.begin(), ahead_.upper_bound(due));
  unvisited_ = unvisited_.subspan(1);
}

void sweep_days(std::span<const std::int64_t> days, const LoadDay& load, const VisitDay& visit) {
  Sweep sweep(days);
  for (const std::int64_t day : sweep.days_to_add()) sweep.add(day, load(day), visit);
}

}  // namespace jobmeter
