#include "reconciler/billing/balance.h"

#include <algorithm>
#include <map>

namespace jobmeter {
namespace {

std::string day_of_running_out(const Balance& balance, const Calendar& calendar, std::int64_t now) {
  constexpr std::int64_t kFurthestDays = 36'600;
  const Cost recent = balance.recently_used;
  if (!balance.in_force) return "";
  if (balance.remaining() <= Cost()) return calendar.day(now);
  if (recent <= Cost()) return "";
  const __int128 days = balance.remaining().parts * kPaceDays / recent.parts;
  if (days > kFurthestDays) return "";
  const std::string day = days_later(calendar, now, static_cast<std::int64_t>(days));
  return balance.until.empty() || day <= balance.until ? day : "";
}

}  // namespace

PayerAccount::PayerAccount(const Policy& policy, const Calendar& calendar, const std::string& payer,
                           std::int64_t now, const std::vector<DayUse>& history)
    : policy_(policy),
      today_(calendar.day(now)),
      ledger_(policy, calendar, payer,
              history.empty() ? today_ : std::max(today_, history.back().date)) {
  const std::string pace_after = days_later(calendar, now, -kPaceDays);
  std::map<std::string, Cost> recent;
  for (const DayUse& use : history) {
    const Cost money = ledger_.draw(use);
    if (use.date <= pace_after || use.date > today_) continue;
    recent[policy.currency.code] += money;
    if (use.unit != policy.currency.code) recent[use.unit] += use.amount;
  }
  for (const Allocation& allocation : ledger_.allocations()) add_to_balances(allocation);
  std::ranges::sort(balances_, {}, &Balance::unit);

  const std::string_view payer_class = policy.payers.detail(RuleKind::kClass, payer, now);
  for (Balance& balance : balances_) {
    balance.limits =
        balance.limits || !is_invoiced(balance.unit, payer_class, calendar.month(now), policy);
    balance.recently_used = recent[balance.unit];
    balance.runs_out = day_of_running_out(balance, calendar, now);
    balance.managers = policy.payers.managers_of(payer, now);
  }
}

// They come in the order in which they expire. Of those that have, only the last counts.
void PayerAccount::add_to_balances(const Allocation& allocation) {
  const Grant& grant = *allocation.grant;
  if (allocation.from > today_) return;
  auto balance = std::ranges::find(balances_, grant.unit, &Balance::unit);
  if (balance == balances_.end()) balance = balances_.insert(balance, {grant.payer, grant.unit});
  balance->limits = grant.hard || (balance->in_force && balance->limits);
  balance->until = allocation.until;
  if (!allocation.covers(today_)) return;
  balance->in_force = true;
  balance->granted += grant.amount;
  balance->used += allocation.used;
  balance->overdraft = balance->overdraft && grant.overdraft
                           ? std::max(balance->overdraft, grant.overdraft)
                           : std::nullopt;
}

Cost PayerAccount::reserve(const std::string& unit, const std::string& payer_class, Cost amount) {
  const Cost money = ledger_.draw({today_, unit, payer_class, amount});
  for (Balance& balance : balances_) {
    if (balance.unit == policy_.currency.code) {
      balance.reserved += money;
    } else if (balance.unit == unit) {
      balance.reserved += amount;
    }
  }
  return money;
}

}  // namespace jobmeter
