#include "reconciler/answers/balances.h"

#include <fmt/format.h>

#include <tuple>

#include "reconciler/billing/charge.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {

PayerAccounts payer_accounts(const Database& database, const Policy& policy,
                             const std::optional<std::string>& payer, std::int64_t now) {
  PayerAccounts accounts;
  const auto open = [&](const std::string& name) {
    if (!accounts.contains(name))
      accounts.try_emplace(name, policy, database.calendar(), name, now,
                           use_of_payer(database, name));
  };
  if (payer) open(*payer);
  for (const Grant& grant : policy.grants) {
    if (!payer && !grant.removed && sees_balance_of(database, grant.payer)) open(grant.payer);
  }
  if (accounts.empty()) return accounts;
  std::map<std::tuple<std::string, std::string_view, std::string>, Cost> reserved;
  for_each_job_due_after(database, now - kReservationGraceS, [&](BillableRun& job) {
    if (!accounts.contains(policy.payers.payer_of(job).payer)) return;
    assume_full_use(job);
    const Charge charge = charge_for(job, policy);
    for (const auto& [unit, amount] : amounts_of(charge, policy))
      reserved[{charge.terms.payer, unit, charge.terms.payer_class}] += amount;
  });
  for (const auto& [whose, amount] : reserved) {
    const auto& [name, unit, payer_class] = whose;
    if (const auto account = accounts.find(name); account != accounts.end())
      account->second.reserve(std::string(unit), payer_class, amount);
  }
  return accounts;
}

Balances balances_of(const Database& database, const Policy& policy,
                     const std::optional<std::string>& payer, std::int64_t now) {
  std::vector<Balance> balances;
  if (payer && !sees_balance_of(database, *payer)) return {};
  for (const auto& [name, account] : payer_accounts(database, policy, payer, now)) {
    balances.insert(balances.end(), account.balances().begin(), account.balances().end());
  }
  if (!balances.empty()) return {balances};
  const char* const none = sees_everything(database) ? "there is no" : "your payers have no";
  return {
      .caveats = {fmt::format("{} grant that has begun by {}", payer ? *payer + " has no" : none,
                              database.calendar().day(now))}};
}

}  // namespace jobmeter
