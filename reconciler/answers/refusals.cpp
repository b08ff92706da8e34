#include "reconciler/answers/refusals.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reconciler/answers/balances.h"
#include "reconciler/answers/books.h"
#include "reconciler/answers/budgets.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/scheduler_accounts.h"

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

using FreeSizesByKind = std::map<std::string, std::vector<FreeSize>>;

// Empty if no kind pays.
FreeSizesByKind free_sizes_for(const Candidate& candidate, const std::vector<JobKind>& kinds,
                               const Books& books) {
  FreeSizesByKind sizes;
  for (JobKind kind : kinds) {
    kind.sample.user = candidate.refusal.user;
    kind.sample.account = candidate.refusal.account;
    sizes[kind.name()] = free_sizes_of(kind.sample, [&](const JobRequest& job) {
      return books.need_of(job, candidate.payer, candidate.unit) > Cost();
    });
  }
  if (std::ranges::all_of(sizes,
                          [](const auto& one) { return one.second == std::vector{kAnySize}; }))
    return {};
  // slurmctld reads the whole file for each job, so what goes without saying is left out.
  for (const JobKind& kind : kinds) {
    const auto general = sizes.find(JobKind{kind.queue, kAnyName, kind.has_gpus}.name());
    if (!kind.was_seen && kind.qos != kAnyName && general != sizes.end() &&
        general->second == sizes.at(kind.name()))
      sizes.erase(kind.name());
  }
  return sizes;
}

}  // namespace

std::vector<Refusal> refusals_on(const Database& database, const Policy& policy,
                                 const Cluster& cluster, std::int64_t now) {
  const PayerNames payers = payers_under_balances(policy, database.calendar().day(now));
  const Books books(database, policy, payers, now);
  const std::vector<Candidate> candidates =
      candidates_among(payers, books, database, policy, cluster, now);
  if (candidates.empty()) return {};
  const std::vector<JobKind> kinds =
      kinds_of_job(sample_jobs_on(database, policy, cluster, now), policy);
  // A spent payer is meant to go on in this one, whatever it costs.
  const std::string lower_qos = when_spent_on(database, cluster).qos;
  const bool goes_by_name = rates_use("user", policy) || rates_use("account", policy);
  std::map<std::pair<std::string, std::string_view>, FreeSizesByKind> by_unit_and_class;
  std::vector<Refusal> refusals;
  for (const Candidate& candidate : candidates) {
    const auto [sizes, is_new] = by_unit_and_class.try_emplace(
        {candidate.unit, policy.payers.detail(RuleKind::kClass, candidate.payer, now)});
    // What a job comes to in money depends on the payer's other grants.
    if (is_new || goes_by_name || (candidate.unit == policy.currency.code && policy.has_price()))
      sizes->second = free_sizes_for(candidate, kinds, books);
    if (sizes->second.empty()) continue;
    FreeSizesByKind& admitted = refusals.emplace_back(candidate.refusal).free_sizes = sizes->second;
    if (lower_qos.empty()) continue;
    for (const JobKind& kind : kinds)
      admitted[JobKind{kind.queue, lower_qos, kind.has_gpus}.name()] = {kAnySize};
  }
  return refusals;
}

}  // namespace jobmeter
