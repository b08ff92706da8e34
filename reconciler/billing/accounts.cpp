#include "reconciler/billing/accounts.h"

#include <algorithm>
#include <set>

#include "reconciler/billing/pace.h"

namespace jobmeter {
namespace {

Cost covered_part(const Drawn& drawn) { return drawn.covered; }
Cost all_use(const Drawn& drawn) { return drawn.counted() + drawn.invoiced_earlier; }
Cost overused_part(const Drawn& drawn) { return drawn.unbilled + drawn.invoiced; }

// Keeps the earliest day, and adds up the amounts of that day.
void note_earliest(std::optional<DatedAmount>& earliest, const std::string& date, Cost amount) {
  if (!earliest || date < earliest->date) earliest = DatedAmount{date};
  if (date == earliest->date) earliest->amount += amount;
}

}  // namespace

Accounts::Accounts(const Policy& policy, Ledger ledger, std::string today,
                   std::vector<ReservedCharge> reservations)
    : policy_(policy),
      today_(std::move(today)),
      pace_from_(first_day_of_pace(today_)),
      ledger_(std::move(ledger)),
      before_pace_(run_to_pace()),
      reserved_(run_to_end()),
      reservations_(std::move(reservations)) {
  std::vector<DayUse> reserved;
  reserved.reserve(reservations_.size());
  for (const ReservedCharge& one : reservations_) reserved.push_back(one.use);
  reserved_.draw(reserved);
  for (std::size_t i = 0; i < reserved.size(); ++i) reservations_[i].use = reserved[i];
  for (const DayUse& use : ledger_.use()) use_by_payer_.emplace(use.payer, &use);
}

Ledger Accounts::run_to_pace() {
  ledger_.open_day(pace_from_);
  return ledger_.trial();
}

Ledger Accounts::run_to_end() {
  ledger_.run_through(today_);
  ledger_.keep_counting_overuse();
  ledger_.run_through();
  return ledger_.trial();
}

std::vector<DayUse> Accounts::use_of(const std::string& payer) const {
  std::vector<DayUse> found;
  for (auto [at, end] = use_by_payer_.equal_range(payer); at != end; ++at)
    found.push_back(*at->second);
  return found;
}

// `allocation` is one of `ledger_`. `ledger` is that, or a trial of it.
Cost Accounts::drawn_by_others(const std::string& payer, const Allocation& allocation,
                               const Ledger& ledger, Cost (*part)(const Drawn&)) const {
  const Allocation& same =
      ledger.allocations()[static_cast<std::size_t>(&allocation - ledger_.allocations().data())];
  return part(same.drawn) - part(same.drawn_by(payer));
}

std::vector<Balance> Accounts::balances_of(const std::string& payer) const {
  std::vector<Balance> balances = empty_balances(payer, today_, policy_);
  for (Balance& balance : balances) add_figures(balance);
  return balances;
}

void Accounts::add_figures(Balance& balance) const {
  const std::string& payer = balance.payer;
  std::vector<const Allocation*> allocations =
      ledger_.allocations_open_to(payer, balance.unit, today_);
  for (const Allocation* one : allocations) {
    if (!one->covers(today_)) continue;
    const Counted counted = counted_for(payer, *one, today_);
    balance.granted += counted.granted;
    balance.used += counted.used;
    if (balance.overdraft) balance.overdraft = std::max(balance.overdraft, counted.overdraft);
    // Other payers' jobs count as far as they would take from what is shared.
    const auto reserved_by_others = [&](Cost (*part)(const Drawn&)) {
      return drawn_by_others(payer, *one, reserved_, part) -
             drawn_by_others(payer, *one, ledger_, part);
    };
    balance.reserved +=
        reserved_by_others(covered_part) +
        std::min(reserved_by_others(overused_part), counted.overdraft.value_or(Cost()));
  }
  for (const ReservedCharge& one : reservations_) {
    if (one.use.payer == payer)
      balance.reserved += one.use.counted_in(balance.unit, policy_.currency);
  }
  add_forecast(balance, allocations);
}

// What they asked of each shared grant counts, even where it was spent.
std::map<const Grant*, Cost> Accounts::paces_of_others(
    const std::string& payer, const std::vector<const Allocation*>& allocations) const {
  std::map<const Grant*, Cost> recent;
  for (const Allocation* one : allocations) {
    if (one->grant->shared)
      recent[one->grant] += drawn_by_others(payer, *one, ledger_, all_use) -
                            drawn_by_others(payer, *one, before_pace_, all_use);
  }
  for (auto& [grant, amount] : recent) {
    if (grant->payer != payer && opening_day(*grant, policy_.site) > pace_from_)
      amount -= grant->used_before;
    amount.parts /= pace_days_since(grant->validity.from, today_, policy_.site);
  }
  return recent;
}

void Accounts::add_forecast(Balance& balance,
                            const std::vector<const Allocation*>& allocations) const {
  const std::string& payer = balance.payer;
  const std::int64_t today = day_number(today_);
  std::string first_day = balance.in_force ? today_ : "";
  for (const Allocation* one : allocations) {
    if (one->covers(today_)) first_day = std::min(first_day, one->grant->validity.from);
  }
  std::map<const Grant*, Cost> others_per_day = paces_of_others(payer, allocations);
  const Pace pace = pace_of(use_of(payer), balance.unit, first_day, today_, policy_);
  balance.pace_days = pace.days;

  const std::string a_year_ahead = date_of_day(today + kForecastDays);
  std::int64_t horizon = today + Forecast::kFurthestDays;
  std::vector<Forecast::Lot> lots;
  std::vector<std::size_t> lots_shown;
  std::set<const Grant*> announced;
  for (const Allocation* one : allocations) {
    const bool is_to_come = one->from > today_;
    if (!is_to_come && !one->covers(today_)) continue;
    const Grant& grant = *one->grant;
    if (grant.recurs() && is_by(a_year_ahead, grant.validity.until))
      horizon = today + kForecastDays;
    const bool is_shown = !is_to_come || announced.insert(&grant).second;
    if (!is_shown && one->from > a_year_ahead) continue;
    const Counted counted = counted_for(payer, *one, today_);
    // Overuse is not carried into the next period.
    const bool ends_early = counted.left() < Cost() && !one->period_end.empty();
    Forecast::Lot& lot = lots.emplace_back(
        Forecast::Lot{day_number(one->from),
                      Forecast::last_day_number(ends_early ? one->period_end : one->until()),
                      counted.left(), others_per_day[&grant]});
    for (const GrantEntry* entry : one->entries) {
      if (entry->date > today_) lot.changes.emplace_back(day_number(entry->date), entry->amount);
    }
    if (!is_shown) continue;
    balance.grants.push_back(
        {&grant, one->from, one->until(), !is_to_come, counted.granted, counted.used});
    lots_shown.push_back(lots.size() - 1);
    if (is_to_come) note_earliest(balance.next, one->from, one->granted(one->from));
  }

  balance.forecast = Forecast(std::move(lots), pace.per_day, today);
  Forecast ahead = balance.forecast;
  ahead.run_through(horizon);
  if (ahead.runs_out()) balance.runs_out = date_of_day(*ahead.runs_out());
  for (std::size_t i = 0; i < balance.grants.size(); ++i) {
    GrantLeft& shown = balance.grants[i];
    const Forecast::Lot& lot = ahead.lots()[lots_shown[i]];
    if (!shown.in_force || lot.last_day > horizon) continue;
    shown.lapses = std::max(lot.left, Cost());
    if (lot.left >= kNextToNothing) note_earliest(balance.lapses, shown.until, lot.left);
  }
  std::ranges::stable_sort(balance.grants, std::greater(), &GrantLeft::in_force);
}

DayUse Accounts::with_share_of_money(DayUse part) const {
  const std::vector<DayUse>& all = ledger_.use();
  const auto whole = std::ranges::lower_bound(all, part.key(), {}, &DayUse::key);
  if (whole != all.end() && whole->key() == part.key())
    part.money = share_of(whole->money, std::min(part.amount, whole->amount), whole->amount);
  return part;
}

Cost Accounts::money_reserved_by(const ReservedCharge& reservation) const {
  const auto same = std::ranges::find_if(reservations_, [&](const ReservedCharge& one) {
    return one.user == reservation.user && one.use.key() == reservation.use.key();
  });
  return same == reservations_.end() ? Cost() : same->use.money;
}

}  // namespace jobmeter
