#include "reconciler/answers/books.h"

#include <algorithm>
#include <tuple>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/limit_balance.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/queued_jobs.h"
#include "reconciler/store/stored_sums.h"

namespace jobmeter {
namespace {

// By payer, unit, class and user.
using ReservedSums = std::map<std::tuple<std::string, std::string, std::string, std::string>, Cost>;

// Every job counts with the least that it can be charged. One without a time limit counts with its
// time so far.
void add_running_jobs(ReservedSums& sums, const PayerNames& payers, const Database& database,
                      const Policy& policy, std::int64_t now) {
  for_each_job_of_payers(
      database, payers, policy.payers, now - kReservationGraceS, [&](BillableRun& job) {
        assume_full_use(job, job.requested_walltime_s.value_or(job.running_s_at(now)));
        assume_no_energy(job);
        const Charge charge = charge_for(job, policy);
        for (const auto& [unit, amount] : amounts_due(charge, policy))
          sums[{charge.terms.payer, std::string(unit), charge.terms.payer_class,
                std::string(job.user)}] += amount;
      });
}

// With those that have just been admitted. False if there are none.
bool add_queued_jobs(ReservedSums& sums, const PayerNames& payers, const Database& database,
                     const Policy& policy, std::int64_t now) {
  bool found = false;
  const auto add = [&](const std::string& user, const std::vector<DayUse>& use) {
    for (const DayUse& one : use) {
      if (one.amount <= kNextToNothing || !payers.contains(one.payer)) continue;
      sums[{one.payer, one.unit, one.payer_class, user}] += one.amount;
      found = true;
    }
  };
  for_each_queued_job(database, payers, policy.payers, now,
                      [&](const JobRequest& job) { add(job.user, least_use_of(job, "", policy)); });
  for (const Hold& hold : holds_beyond_queue(database, now)) add(hold.user, hold.use);
  return found;
}

// Those whose jobs bear on the payers' grants and limits.
PayerNames payers_around(const PayerNames& payers, const Policy& policy, const std::string& today) {
  PayerNames near = payers;
  PayerNames limited;
  for (const std::string& payer : payers) {
    for (const Limit* limit : policy.limits_on(payer, today)) limited.insert(limit->payer);
  }
  for (const std::string& top : limited) near.merge(policy.payers.ever_below(top));
  PayerNames all;
  for (PayerNames& family : families_of(near, policy)) all.merge(family);
  return all;
}

}  // namespace

Books::Books(const Database& database, const Policy& policy, const PayerNames& payers,
             std::int64_t now)
    : database_(database),
      policy_(policy),
      now_(now),
      today_(database.calendar().day(now)),
      first_month_of_pace_(month_of(first_day_of_pace(today_))) {
  if (payers.empty()) return;
  const PayerNames around = payers_around(payers, policy, today_);
  ReservedSums sums;
  add_running_jobs(sums, around, database, policy, now);
  has_queued_jobs_ = add_queued_jobs(sums, around, database, policy, now);
  for (const auto& [whose, amount] : sums) {
    const auto& [payer, unit, payer_class, user] = whose;
    reserved_.emplace(payer, ReservedCharge{user, {today_, payer, unit, payer_class, amount}});
  }
}

std::vector<ReservedCharge> Books::reserved_charges_of(const PayerNames& payers) const {
  std::vector<ReservedCharge> found;
  for (const std::string& payer : payers) {
    for (auto [at, end] = reserved_.equal_range(payer); at != end; ++at)
      found.push_back(at->second);
  }
  return found;
}

const Accounts& Books::accounts_of(const std::string& payer, const std::string& first_month) const {
  if (!accounts_.contains({payer, first_month})) {
    const PayerNames family = family_of(payer, policy_);
    const std::string horizon = date_of_day(day_number(today_) + kForecastDays);
    const auto accounts = std::make_shared<const Accounts>(
        policy_, open_ledger(database_, policy_, family, first_month, horizon), today_,
        reserved_charges_of(family));
    for (const std::string& member : family) accounts_[{member, first_month}] = accounts;
  }
  return *accounts_.at({payer, first_month});
}

Balance Books::work_out(const Limit& limit) const {
  const std::string first_month = first_month_under(limit, today_, policy_.site);
  const PayerNames below = policy_.payers.ever_below(limit.payer);
  std::vector<ReservedCharge> reserved = reserved_charges_of(below);
  std::erase_if(reserved, [&](const ReservedCharge& one) { return !limit.applies_to(one.user); });
  std::vector<DayUse> use = limit.user.empty()
                                ? use_of_payers(database_, below, first_month)
                                : use_of_user(database_, limit.user, first_month, policy_.site);
  // Only a ledger can tell what units with a price come to.
  const std::string& currency = policy_.currency.code;
  const bool needs_ledgers = limit.unit == currency && policy_.has_price();
  for (DayUse& one : use) {
    if (one.unit == currency) {
      one.money = one.amount;
    } else if (needs_ledgers && below.contains(one.payer)) {
      one = accounts_of(one.payer, first_month).with_share_of_money(one);
    }
  }
  for (ReservedCharge& one : reserved) {
    if (one.use.unit == currency) {
      one.use.money = one.use.amount;
    } else if (needs_ledgers) {
      one.use.money = accounts_of(one.use.payer, first_month).money_reserved_by(one);
    }
  }
  return balance_under(limit, std::move(use), reserved, today_, policy_);
}

std::vector<Balance> Books::balances_for(const std::string& payer,
                                         const std::optional<std::string>& user) const {
  std::vector<Balance> balances;
  if (!policy_.grants_open_to(payer, today_).empty())
    balances = accounts_of(payer, first_month_of_pace_).balances_of(payer);
  for (const Limit* limit : policy_.limits_on(payer, today_)) {
    if (user && !limit->applies_to(*user)) continue;
    if (!limits_.contains(limit)) limits_[limit] = work_out(*limit);
    balances.push_back(limits_[limit]);
  }
  for (Balance& balance : balances) {
    balance.managers = policy_.payers.managers_of(balance.payer, now_);
    balance.counts_queued_jobs = has_queued_jobs_;
  }
  return balances;
}

Cost Books::reserved_by(const std::string& payer, const std::string& unit) const {
  Cost sum;
  for (const ReservedCharge& one : reserved_charges_of({payer})) {
    if (one.use.unit == unit) sum += one.use.amount;
  }
  return sum;
}

void Books::price(std::span<DayUse> use) const {
  if (!use.empty()) accounts_of(use.front().payer, first_month_of_pace_).price(use);
}

Cost Books::need_of(JobRequest job, const std::string& payer, const std::string& unit) const {
  job.time = now_;
  std::vector<DayUse> use = least_use_of(job, today_, policy_, payer);
  for (DayUse& one : use) one.money = one.unit == policy_.currency.code ? one.amount : Cost();
  if (unit == policy_.currency.code && policy_.has_price()) price(use);
  Cost need;
  for (const DayUse& one : use) need += one.counted_in(unit, policy_.currency);
  return need;
}

}  // namespace jobmeter
