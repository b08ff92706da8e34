#include "reconciler/figures/sweep.h"

#include <algorithm>
#include <map>

namespace jobmeter {

void sweep_days(std::span<const std::int64_t> days, const LoadDay& load, const VisitDay& visit) {
  History history;
  std::map<std::int64_t, std::vector<RunProfile>> ahead;
  std::int64_t next_to_load = 0;
  for (const std::int64_t day : days) {
    next_to_load = std::max(next_to_load, day - kHistoryDaysBack);
    for (; next_to_load <= day + kHistoryDaysAhead; ++next_to_load) {
      std::vector<RunProfile> profiles = load(next_to_load);
      history.advance_to(day);
      history.add_day(profiles);
      if (next_to_load >= day) ahead[next_to_load] = std::move(profiles);
    }
    visit(day, ahead[day], history);
    ahead.erase(ahead.begin(), ahead.upper_bound(day));
  }
}

}  // namespace jobmeter
