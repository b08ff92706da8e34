#include "reconciler/answers/balances.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reconciler/answers/books.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/runs_by_day.h"
#include "reconciler/store/scheduler_accounts.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

// A user's limit is for that user and for the managers of its payer.
bool may_see(const Database& database, const Limit& limit) {
  return limit.user.empty() || sees_all_of(database, limit.payer) ||
         database.scoped()->scope().user == limit.user;
}

}  // namespace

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

PayerNames payers_under_balances(const Policy& policy, const std::string& today) {
  PayerNames payers = payers_with_balances(policy, today);
  for (const Limit& limit : policy.limits) {
    if (!limit.removed) payers.merge(policy.payers.ever_below(limit.payer));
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
                [&](const std::string& payer) { return !policy.payers.is_open_to(payer, run); });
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
  std::map<std::string, std::int64_t> stale_since;  // By cluster.
  for (const std::string& payer : chosen) {
    for (Balance& balance : books.balances_for(payer, user)) {
      if (const Limit* limit = balance.limit) {
        // One above the payer is listed with its own payer, if that is listed.
        if (!may_see(database, *limit) ||
            (limit->payer != payer && chosen.contains(limit->payer)) || !shown.insert(limit).second)
          continue;
        balance.hides_use = limit->user.empty() && !sees_balance_of(database, limit->payer);
      }
      balance.enforced = enforcements_of(database, balance.payer, balance.unit,
                                         balance.limit != nullptr ? balance.limit->id : 0);
      for (Enforcement& one : balance.enforced) {
        if (balance.hides_use) one.waiting_jobs.reset();
        if (one.time < now - kStaleEnforcementS) stale_since[one.cluster] = one.time;
      }
      answer.balances.push_back(std::move(balance));
    }
  }
  for (const auto& [cluster, time] : stale_since) {
    answer.caveats.push_back(
        fmt::format("{} holds jobs to the balances of {}, when `jobmeter enforce` last ran",
                    cluster, database.calendar().date_time(time)));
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
