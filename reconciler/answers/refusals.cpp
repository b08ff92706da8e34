#include "reconciler/answers/refusals.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/books.h"
#include "reconciler/billing/charge.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// A name under which jobs come to a payer that has spent a unit.
struct Candidate {
  Refusal refusal;
  std::string payer;
  std::string unit;
};

std::string spent_sentence(const Balance& balance) {
  if (balance.limit != nullptr)
    return fmt::format("No {} is available under {}.", balance.unit, name_of_limit(*balance.limit));
  if (balance.in_force) return fmt::format("{} has no {} available.", balance.payer, balance.unit);
  return fmt::format("The allocation of {} to {} ended on {}.", balance.unit, balance.payer,
                     balance.until);
}

// Those below a limit are held back by it too.
PayerNames payers_to_judge(const Policy& policy, const std::string& today) {
  PayerNames payers = payers_with_balances(policy, today);
  for (const Limit& limit : policy.limits) {
    if (!limit.removed) payers.merge(policy.payers.ever_below(limit.payer));
  }
  return payers;
}

std::vector<Candidate> candidates_among(const PayerNames& payers, const Books& books,
                                        const Database& database, const Policy& policy,
                                        const Cluster& cluster, std::int64_t now) {
  PayerNames account_names = payers;
  std::map<std::string, std::string> groups_by_user = users_without_account(database, cluster);
  for (const auto& [id, rule, set, removed] : read_payer_rules(database)) {
    if (!removed && rule.kind == RuleKind::kAccount) account_names.insert(rule.name);
    if (!removed && rule.kind == RuleKind::kUser && rule.validity.covers(now))
      groups_by_user.try_emplace(rule.name);
  }
  std::vector<Candidate> candidates;
  const auto add = [&](const std::string& account, const std::optional<std::string>& user,
                       const std::string& payer) {
    if (!payers.contains(payer)) return;
    for (const Balance& balance : books.balances_for(payer, user)) {
      if (!balance.is_spent()) continue;
      const std::string whose = user.value_or(balance.limit != nullptr ? balance.limit->user : "");
      candidates.push_back({{account, whose, spent_sentence(balance)}, payer, balance.unit});
    }
  };
  for (const std::string& name : account_names)
    add(name, std::nullopt, std::string(policy.payers.payer_of_account(name, now)));
  for (const auto& [user, group] : groups_by_user)
    add("", user,
        std::string(
            policy.payers.payer_of({.user = user, .group = group, .start_time = now}).payer));
  return candidates;
}

// A charge that cannot be worked out yet counts as needed.
bool needs_what_is_spent(BillableRun job, const Candidate& candidate, const Books& books,
                         const std::string& today, const Policy& policy) {
  job.user = candidate.refusal.user;
  job.account = candidate.refusal.account;
  const Charge charge = charge_for(job, policy, candidate.payer);
  const Rate* rate = policy.rate(charge.terms.rate_id);
  if (rate == nullptr || !charge.terms.is_on_invoice()) return false;
  std::vector<DayUse> use;
  use.reserve(rate->charges.size());
  for (const RateCharge& part : rate->charges) {
    use.push_back({today, candidate.payer, part.unit(policy.currency), charge.terms.payer_class,
                   amount_of(part, charge, policy).value_or(kNextToNothing)});
  }
  const bool is_money = candidate.unit == policy.currency.code;
  if (is_money) books.price(use);
  return std::ranges::any_of(use, [&](const DayUse& one) {
    return is_money ? one.money > Cost() : one.unit == candidate.unit && one.amount > Cost();
  });
}

}  // namespace

std::vector<Refusal> refusals_on(const Database& database, const Policy& policy,
                                 const Cluster& cluster, std::int64_t now) {
  constexpr std::int64_t kShortestJobS = 60;
  const std::string today = database.calendar().day(now);
  const PayerNames payers = payers_to_judge(policy, today);
  const Books books(database, policy, payers, now);
  std::vector<Candidate> candidates =
      candidates_among(payers, books, database, policy, cluster, now);
  if (candidates.empty()) return {};
  std::set<std::string> judged;
  const auto judge = [&](BillableRun& job) {
    const std::string kind =
        fmt::format("{}/{}/{}", job.queue, job.qos, job.gpu_count > 0 ? "gpu" : "cpu");
    if (job.cluster != cluster.name || !judged.insert(kind).second) return;
    job.run_key = {};  // No decision on that run bears on others.
    job.start_time = now;
    job.requested_walltime_s = kShortestJobS;
    assume_full_use(job, kShortestJobS);
    for (Candidate& candidate : candidates) {
      if (needs_what_is_spent(job, candidate, books, today, policy))
        candidate.refusal.kinds_of_job.insert(kind);
    }
  };
  for_each_kind_of_run(database, cluster, judge);
  for_each_job_due_after(database, now, judge);
  std::vector<Refusal> refusals;
  for (const Candidate& candidate : candidates) {
    if (!candidate.refusal.kinds_of_job.empty()) refusals.push_back(candidate.refusal);
  }
  return refusals;
}

}  // namespace jobmeter
