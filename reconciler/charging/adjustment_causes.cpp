#include "reconciler/charging/adjustment_causes.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "reconciler/billing/causes.h"
#include "reconciler/billing/usage_lines.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/invoices.h"

namespace jobmeter {
namespace {

using UseByCause = std::map<std::string, std::vector<DayUse>>;

// `use` stays in the order that a ledger needs.
void add_use(std::vector<DayUse>& use, const std::vector<DayUse>& changes, int sign) {
  for (const DayUse& change : changes)
    use.emplace_back(change).amount = {sign * change.amount.parts};
  std::ranges::sort(use, {}, &DayUse::key);
  std::vector<DayUse> merged;
  for (const DayUse& one : use) {
    if (merged.empty() || merged.back().key() != one.key()) {
      merged.push_back(one);
    } else {
      merged.back().amount += one.amount;
    }
  }
  use = std::move(merged);
}

Settlements settlements_under(const Policy& policy, const PayerNames& family,
                              std::vector<DayUse> use) {
  // Rounding may leave a part below zero where a run is taken out.
  std::erase_if(use, [](const DayUse& one) { return one.amount <= Cost(); });
  Ledger ledger(policy, family, std::move(use), "");
  ledger.run_through();
  return ledger.settlements();
}

struct Policies {
  Policy billed;
  Policy with_new_grants;
};

void split_in_family(const PayerNames& family, const std::vector<ClosedAccount*>& accounts,
                     const UseByCause& changes, const Policies& policies, const Database& database,
                     const Policy& policy) {
  std::vector<DayUse> use = use_of_payers(database, family);
  for (const auto& [cause, change] : changes) add_use(use, change, -1);
  Settlements before = settlements_under(policies.billed, family, use);
  for (ClosedAccount* account : accounts) {
    const Settlement& baseline = before[account->month][account->payer];
    if (settled_minor(baseline, policy) == account->settled_minor) continue;
    const std::vector<Invoice> closed = read_invoices(database, account->month, account->payer);
    blame_baseline(*account, closed.empty() ? std::vector<InvoiceLine>() : closed.front().lines,
                   baseline, policy);
  }
  const auto step = [&](const std::string& cause, const Policy& under) {
    Settlements after = settlements_under(under, family, use);
    for (ClosedAccount* account : accounts) {
      blame_settlement(*account, before[account->month][account->payer],
                       after[account->month][account->payer], cause, policy);
    }
    before = std::move(after);
  };
  for (const auto& [cause, change] : changes) {
    add_use(use, change, 1);
    step(cause, policies.billed);
  }
  step("grant", policies.with_new_grants);
  for (ClosedAccount* account : accounts)
    blame_settlement(*account, before[account->month][account->payer], account->settlement, "price",
                     policy);
}

}  // namespace

void split_by_cause(std::vector<ClosedAccount>& accounts, const ClosedAccounts& changed,
                    const Database& database, const Policy& policy) {
  if (accounts.empty() || !policy.ever_had_grant_or_price()) return;
  Policies policies{billed_policy(database, policy), policy};
  policies.with_new_grants.prices = policies.billed.prices;
  PayerNames payers;
  std::multimap<std::string_view, ClosedAccount*> accounts_by_payer;
  for (ClosedAccount& account : accounts) {
    payers.insert(account.payer);
    accounts_by_payer.emplace(account.payer, &account);
  }
  std::multimap<std::string_view, const ClosedAccount*> changed_by_payer;
  for (const auto& [whose, account] : changed) changed_by_payer.emplace(account.payer, &account);

  for (const PayerNames& family : families_of(payers, policy)) {
    std::vector<ClosedAccount*> of_family;
    UseByCause changes;
    for (const std::string& payer : family) {
      for (auto [at, end] = accounts_by_payer.equal_range(payer); at != end; ++at)
        of_family.push_back(at->second);
      for (auto [at, end] = changed_by_payer.equal_range(payer); at != end; ++at) {
        for (const auto& [cause, part] : at->second->parts)
          std::ranges::copy(part.use, std::back_inserter(changes[cause]));
      }
    }
    split_in_family(family, of_family, changes, policies, database, policy);
  }
}

}  // namespace jobmeter
