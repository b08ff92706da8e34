#include "reconciler/analysis/time_sets.h"

#include <algorithm>
#include <iterator>

namespace jobmeter {

void TimeSet::add(Period time) {
  if (time.end <= time.begin) return;
  auto next = ends_.upper_bound(time.begin);
  if (next != ends_.begin() && std::prev(next)->second >= time.begin) --next;
  for (; next != ends_.end() && next->first <= time.end; next = ends_.erase(next))
    time = {std::min(time.begin, next->first), std::max(time.end, next->second)};
  ends_[time.begin] = time.end;
}

std::vector<Period> TimeSet::parts_in(Period period) const {
  std::vector<Period> parts;
  auto at = ends_.upper_bound(period.begin);
  if (at != ends_.begin()) --at;
  for (; at != ends_.end() && at->first < period.end; ++at) {
    const Period part = period.overlap_with({at->first, at->second});
    if (part.begin < part.end) parts.push_back(part);
  }
  return parts;
}

void CoreSteps::add(Period time, double cores) {
  if (time.end <= time.begin) return;
  changes_[time.begin] += cores;
  changes_[time.end] -= cores;
}

std::vector<double> CoreSteps::core_s_of(const std::vector<Period>& days) const {
  std::vector<double> sums;
  sums.reserve(days.size());
  double cores = 0;
  auto next = changes_.begin();
  for (const Period day : days) {
    double sum = 0;
    std::int64_t time = day.begin;
    for (; next != changes_.end() && next->first < day.end; ++next) {
      const std::int64_t until = std::max(next->first, time);
      sum += cores * static_cast<double>(until - time);
      time = until;
      cores += next->second;
    }
    sums.push_back(sum + cores * static_cast<double>(day.end - time));
  }
  return sums;
}

}  // namespace jobmeter
