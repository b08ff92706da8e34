#include "reconciler/billing/burn_down.h"

#include <algorithm>

namespace jobmeter {
namespace {

constexpr std::int64_t kMostDaysEachWay = 366;

Cost left_on(const std::string& date, const Ledger& ledger, const std::string& unit) {
  Cost left;
  for (const Allocation& one : ledger.allocations()) {
    if (one.grant->unit == unit && one.covers(date)) left += one.remaining();
  }
  return left;
}

}  // namespace

std::vector<DayLeft> burn_down(const Policy& policy, const Calendar& calendar,
                               const Balance& balance, const std::vector<DayUse>& history,
                               std::int64_t now) {
  if (!balance.in_force) return {};
  const std::string today = calendar.day(now);
  Ledger ledger(policy, calendar, balance.payer, today);
  std::string first_day = today;
  for (const Allocation& one : ledger.allocations()) {
    if (one.grant->unit == balance.unit && one.covers(today))
      first_day = std::min(first_day, one.from);
  }
  std::vector<DayLeft> days;
  auto use = history.begin();
  for (std::int64_t ahead = -kMostDaysEachWay; ahead <= 0; ++ahead) {
    const std::string date = days_later(calendar, now, ahead);
    for (; use != history.end() && use->date <= date; ++use) ledger.draw(*use);
    if (date >= first_day) days.push_back({date, left_on(date, ledger, balance.unit)});
  }
  if (balance.remaining() <= Cost()) return days;
  const std::string& last_day = balance.until.empty() ? balance.runs_out : balance.until;
  for (std::int64_t ahead = 1; ahead <= kMostDaysEachWay; ++ahead) {
    const std::string date = days_later(calendar, now, ahead);
    if (date > last_day) break;
    const Cost expected{balance.recently_used.parts * ahead / kPaceDays};
    days.push_back({date, std::max(balance.remaining() - expected, Cost()), true});
  }
  return days;
}

}  // namespace jobmeter
