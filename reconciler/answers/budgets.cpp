#include "reconciler/answers/budgets.h"

#include <algorithm>
#include <map>
#include <set>

#include "reconciler/store/billable_runs.h"

namespace jobmeter {
namespace {

using BalancesByPayer = std::map<std::string, std::vector<Balance>>;

PayerNames payers_below_today(const std::string& top, const Policy& policy,
                              const std::string& today) {
  PayerNames below = policy.payers.ever_below(top);
  std::erase_if(below, [&](const std::string& payer) {
    return !policy.payers.is_at_or_below(payer, top, today);
  });
  return below;
}

// Each payer's balance has all that is left of a shared grant. Together they have it only once.
Budget pool_of(const std::string& holder, const std::string& unit, const BalancesByPayer& balances,
               const Books& books, const Policy& policy, const std::string& today) {
  Budget pool{.payer = holder, .unit = unit, .name = holder + " and those below it"};
  std::map<std::pair<const Grant*, std::string>, Cost> left;  // By grant and period.
  for (const std::string& payer : payers_below_today(holder, policy, today)) {
    const auto found = balances.find(payer);
    if (found == balances.end()) continue;
    for (const Balance& balance : found->second) {
      if (balance.limit != nullptr || balance.unit != unit) continue;
      pool.payers.insert(payer);
      for (const GrantLeft& one : balance.grants) {
        Cost& most = left[{one.grant, one.from}];
        if (one.in_force) most = std::max(most, one.granted - one.used);
      }
      const Cost overdraft = balance.overdraft.value_or(Cost());
      pool.available += overdraft - std::min(books.reserved_by(payer, unit),
                                             std::max(balance.remaining() + overdraft, Cost()));
    }
  }
  for (const auto& [period, amount] : left) pool.available += amount;
  return pool;
}

}  // namespace

std::vector<Budget> budgets_of(const PayerNames& payers, const Books& books, const Policy& policy,
                               const std::string& today) {
  BalancesByPayer balances;
  for (const std::string& payer : payers) {
    std::erase_if(balances[payer] = books.balances_for(payer, std::nullopt),
                  [&](const Balance& one) { return !one.can_refuse() || one.payer != payer; });
  }
  std::vector<Budget> budgets;
  std::set<std::pair<std::string, std::string>> pooled;
  for (const Grant& grant : policy.grants) {
    if (grant.removed || !grant.shared || grant.validity.from > today ||
        !pooled.emplace(grant.payer, grant.unit).second)
      continue;
    Budget pool = pool_of(grant.payer, grant.unit, balances, books, policy, today);
    if (pool.payers.size() > 1) budgets.push_back(std::move(pool));
  }
  for (const auto& [payer, own] : balances) {
    for (const Balance& balance : own) {
      const Cost available = balance.available().value_or(Cost());
      const Limit* limit = balance.limit;
      budgets.push_back(limit == nullptr
                            ? Budget{payer, balance.unit, 0, "", payer, {payer}, available}
                            : Budget{payer, balance.unit, limit->id, limit->user,
                                     name_of_limit(*limit),
                                     payers_below_today(payer, policy, today), available});
    }
  }
  return budgets;
}

std::vector<JobRequest> running_jobs_on(const Database& database, const Policy& policy,
                                        const Cluster& cluster, std::int64_t now) {
  std::vector<JobRequest> jobs;
  for_each_job_due_after(database, now - kReservationGraceS, [&](const BillableRun& job) {
    if (job.cluster == cluster.name) jobs.push_back(request_like(job, policy));
  });
  return jobs;
}

std::vector<JobRequest> sample_jobs_on(const Database& database, const Policy& policy,
                                       const Cluster& cluster, std::int64_t now) {
  std::vector<JobRequest> jobs;
  for_each_sample_run(database, cluster,
                      [&](const BillableRun& run) { jobs.push_back(request_like(run, policy)); });
  std::vector<JobRequest> running = running_jobs_on(database, policy, cluster, now);
  std::ranges::sort(running, std::greater(), &JobRequest::cores);
  std::set<std::tuple<std::string, std::string, bool>> kinds;
  for (const JobRequest& job : running) {
    if (kinds.emplace(job.queue, job.qos, job.gpus > 0).second) jobs.push_back(job);
  }
  return jobs;
}

}  // namespace jobmeter
