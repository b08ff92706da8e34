#include "reconciler/answers/balances.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "reconciler/billing/charge.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/day_runs.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

// By payer. Every job counts with the least that it can be charged. One without a time limit counts
// with its time so far.
std::multimap<std::string, Reservation> reservations_of(const PayerNames& payers,
                                                        const Database& database,
                                                        const Policy& policy, std::int64_t now) {
  std::map<std::tuple<std::string, std::string, std::string, std::string>, Cost> sums;
  for_each_job_due_after(database, now - kReservationGraceS, [&](BillableRun& job) {
    if (!payers.contains(policy.payers.payer_of(job).payer)) return;
    assume_full_use(
        job, job.requested_walltime_s.value_or(std::max<std::int64_t>(now - job.start_time, 0)));
    assume_no_energy(job);
    const Charge charge = charge_for(job, policy);
    for (const auto& [unit, amount] : amounts_due(charge, policy))
      sums[{charge.terms.payer, std::string(unit), charge.terms.payer_class,
            std::string(job.user)}] += amount;
  });
  const std::string today = database.calendar().day(now);
  std::multimap<std::string, Reservation> by_payer;
  for (const auto& [whose, amount] : sums) {
    const auto& [payer, unit, payer_class, user] = whose;
    by_payer.emplace(payer, Reservation{user, {today, payer, unit, payer_class, amount}});
  }
  return by_payer;
}

// A user's limit is for that user and for the managers of its payer.
bool may_see(const Database& database, const Limit& limit) {
  return limit.user.empty() || sees_all_of(database, limit.payer) ||
         database.scoped()->scope().user == limit.user;
}

}  // namespace

Books::Books(const Database& database, const Policy& policy, const PayerNames& payers,
             std::int64_t now)
    : database_(database), policy_(policy), now_(now), today_(database.calendar().day(now)) {
  const std::vector<PayerNames> families = families_of(payers, policy, today_);
  PayerNames all;
  for (const PayerNames& family : families) all.insert(family.begin(), family.end());
  if (all.empty()) return;
  const auto reservations = reservations_of(all, database, policy, now);
  const std::string horizon = date_of_day(day_number(today_) + kForecastDays);
  for (const PayerNames& family : families) {
    std::vector<Reservation> own;
    for (const std::string& payer : family) {
      for (auto [at, end] = reservations.equal_range(payer); at != end; ++at)
        own.push_back(at->second);
    }
    const std::string first_month = Accounts::first_month_needed(family, today_, policy);
    const auto accounts = std::make_shared<const Accounts>(
        policy, open_ledger(database, policy, family, first_month, horizon), today_,
        std::move(own));
    for (const std::string& payer : family) accounts_[payer] = accounts;
  }
}

const Balance& Books::balance_under(const Limit& limit) const {
  if (const auto found = limits_.find(&limit); found != limits_.end()) return found->second;
  const std::string first_month = Accounts::first_month_needed({limit.payer}, today_, policy_);
  return limits_[&limit] =
             accounts_.at(limit.payer)
                 ->balance_under(limit, limit.user.empty()
                                            ? std::vector<DayUse>()
                                            : use_of_user(database_, limit.user, first_month));
}

std::vector<Balance> Books::balances_for(const std::string& payer,
                                         const std::optional<std::string>& user) const {
  std::vector<Balance> balances = accounts_.at(payer)->balances_of(payer);
  for (const Limit* limit : policy_.limits_on(payer, today_)) {
    if (limit->user.empty() || user.value_or(limit->user) == limit->user)
      balances.push_back(balance_under(*limit));
  }
  for (Balance& balance : balances)
    balance.managers = policy_.payers.managers_of(balance.payer, now_);
  return balances;
}

void Books::price(std::span<DayUse> use) const {
  if (!use.empty()) accounts_.at(use.front().payer)->price(use);
}

PayerNames payers_with_balances(const Policy& policy, const std::string& today) {
  PayerNames payers;
  PayerNames sharing;
  for (const Grant& grant : policy.grants) {
    if (grant.removed) continue;
    payers.insert(grant.payer);
    if (grant.shared) sharing.insert(grant.payer);
  }
  for (const std::string& holder : sharing) {
    for (const std::string& payer : policy.payers.ever_below(holder)) {
      if (policy.payers.is_at_or_below(payer, holder, today)) payers.insert(payer);
    }
  }
  for (const Limit& limit : policy.limits) {
    if (!limit.removed && limit.validity.covers_day(today)) payers.insert(limit.payer);
  }
  return payers;
}

PayerNames payers_of_user(const Database& database, const Policy& policy, const Caller& user,
                          std::int64_t now) {
  const BillableRun run{.user = user.user,
                        .group = user.groups.empty() ? std::string_view() : user.groups.front(),
                        .start_time = now};
  PayerNames payers = payers_billed_for(database, user.user);
  std::erase_if(payers,
                [&](const std::string& payer) { return !policy.payers.admits(payer, run); });
  for (const std::string_view payer : policy.payers.tied_to(user.user, user.groups, now))
    payers.emplace(payer);
  payers.emplace(policy.payers.payer_of(run).payer);
  return payers;
}

Balances balances_of(const Database& database, const Policy& policy,
                     const std::optional<PayerNames>& payers, std::int64_t now,
                     const std::optional<std::string>& user) {
  const std::string today = database.calendar().day(now);
  PayerNames chosen = payers ? *payers : payers_with_balances(policy, today);
  // A limit from above may be all that holds a caller's payer back.
  if (!payers && !sees_everything(database)) {
    const CallerScope& scope = database.scoped()->scope();
    chosen.insert(scope.own_payers.begin(), scope.own_payers.end());
    chosen.insert(scope.managed_payers.begin(), scope.managed_payers.end());
  }
  std::erase_if(chosen,
                [&](const std::string& payer) { return !sees_balance_of(database, payer); });
  const Books books(database, policy, chosen, now);
  Balances answer;
  std::set<const Limit*> shown;
  for (const std::string& payer : chosen) {
    for (Balance& balance : books.balances_for(payer, user)) {
      if (const Limit* limit = balance.limit) {
        // One above the payer is listed with its own payer, if that is listed.
        if (!may_see(database, *limit) ||
            (limit->payer != payer && chosen.contains(limit->payer)) || !shown.insert(limit).second)
          continue;
        balance.hides_use = limit->user.empty() && !sees_balance_of(database, limit->payer);
      }
      answer.balances.push_back(std::move(balance));
    }
  }
  if (!answer.balances.empty()) return answer;
  const std::vector<std::string> names(chosen.begin(), chosen.end());
  const std::string whose = payers && !names.empty()
                                ? first_few(names) + (names.size() == 1 ? " has" : " have")
                                : (sees_everything(database) ? "there is" : "your payers have");
  return {.caveats = {whose + " no grant and no limit"}};
}

std::vector<BalanceChange> history_of(const Database& database, const Policy& policy,
                                      const std::string& payer, std::int64_t now) {
  const std::string today = database.calendar().day(now);
  std::vector<BalanceChange> changes = balance_history(
      payer, open_ledger(database, policy, family_of(payer, policy), "", today), today, policy);
  const PayerNames above = policy.payers.ever_above(payer);
  if (std::ranges::all_of(above,
                          [&](const std::string& one) { return sees_all_of(database, one); }))
    return changes;
  for (BalanceChange& change : changes) {
    if (change.kind == ChangeKind::kShared) change.amount.reset();
  }
  return changes;
}

std::vector<DayLeft> burn_down_of(const Database& database, const Policy& policy,
                                  const Balance& balance, std::int64_t now) {
  const std::string today = database.calendar().day(now);
  return burn_down(balance,
                   open_ledger(database, policy, family_of(balance.payer, policy),
                               month_of(first_day_of_burn_down(today)), today),
                   today);
}

}  // namespace jobmeter
