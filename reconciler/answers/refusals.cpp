#include "reconciler/answers/refusals.h"

#include <fmt/format.h>

#include <map>

#include "reconciler/answers/balances.h"
#include "reconciler/billing/charge.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

// A name under which jobs come to a payer that has spent a unit.
struct Candidate {
  Refusal refusal;
  const PayerAccount* account = nullptr;
  const Balance* spent = nullptr;
};

std::string spent_sentence(const Balance& balance) {
  if (balance.in_force) return fmt::format("{} has no {} available.", balance.payer, balance.unit);
  return fmt::format("The allocation of {} to {} ended on {}.", balance.unit, balance.payer,
                     balance.until);
}

std::vector<Candidate> candidates_among(const PayerAccounts& accounts, const Database& database,
                                        const Policy& policy, const Cluster& cluster,
                                        std::int64_t now) {
  std::set<std::string> account_names;
  std::map<std::string, std::string> groups_by_user = users_without_account(database, cluster);
  for (const auto& [payer, account] : accounts) account_names.insert(payer);
  for (const auto& [id, rule, set, removed] : read_payer_rules(database)) {
    if (!removed && rule.kind == RuleKind::kAccount) account_names.insert(rule.name);
    if (!removed && rule.kind == RuleKind::kUser && rule.validity.covers(now))
      groups_by_user.try_emplace(rule.name);
  }
  std::vector<Candidate> candidates;
  const auto add = [&](RuleKind whose, const std::string& name, std::string_view payer) {
    const auto found = accounts.find(payer);
    if (found == accounts.end()) return;
    for (const Balance& balance : found->second.balances()) {
      if (balance.is_spent())
        candidates.push_back({{whose, name, spent_sentence(balance)}, &found->second, &balance});
    }
  };
  for (const std::string& name : account_names)
    add(RuleKind::kAccount, name, policy.payers.payer_of_account(name, now));
  for (const auto& [user, group] : groups_by_user) {
    add(RuleKind::kUser, user,
        policy.payers.payer_of({.user = user, .group = group, .start_time = now}).payer);
  }
  return candidates;
}

bool needs_what_is_spent(BillableRun job, const Candidate& candidate, const Policy& policy) {
  const Refusal& refusal = candidate.refusal;
  job.user = refusal.whose == RuleKind::kUser ? refusal.name : std::string_view();
  job.account = refusal.whose == RuleKind::kAccount ? refusal.name : std::string_view();
  const Charge charge = charge_for(job, policy, candidate.spent->payer);
  const std::string& unit = candidate.spent->unit;
  if (unit != policy.currency.code) return amount_in(unit, charge, policy) > Cost();
  PayerAccount account = *candidate.account;
  Cost money;
  for (const auto& [name, amount] : amounts_of(charge, policy))
    money += account.reserve(std::string(name), charge.terms.payer_class, amount);
  return money > Cost();
}

}  // namespace

std::vector<Refusal> refusals_on(const Database& database, const Policy& policy,
                                 const Cluster& cluster, std::int64_t now) {
  constexpr std::int64_t kShortestJobS = 60;
  const PayerAccounts accounts = payer_accounts(database, policy, std::nullopt, now);
  std::vector<Candidate> candidates = candidates_among(accounts, database, policy, cluster, now);
  if (candidates.empty()) return {};
  std::set<std::string> judged;
  const auto judge = [&](BillableRun& job) {
    const std::string kind =
        fmt::format("{}/{}/{}", job.queue, job.qos, job.gpu_count > 0 ? "gpu" : "cpu");
    if (job.cluster != cluster.name || !judged.insert(kind).second) return;
    job.run_key = {};  // No decision on that run bears on others.
    job.start_time = now;
    job.requested_walltime_s = kShortestJobS;
    assume_full_use(job);
    for (Candidate& candidate : candidates) {
      if (needs_what_is_spent(job, candidate, policy)) candidate.refusal.kinds_of_job.insert(kind);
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
