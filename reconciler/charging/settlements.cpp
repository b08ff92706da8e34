#include "reconciler/charging/settlements.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "reconciler/billing/causes.h"
#include "reconciler/billing/usage_lines.h"
#include "reconciler/store/charges.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

using AccountsByPayer = std::map<std::string, ClosedAccount>;

std::map<std::string, Settlement> settlements_of(const std::string& month,
                                                 const Settlements& settlements) {
  const auto found = settlements.find(month);
  return found == settlements.end() ? std::map<std::string, Settlement>() : found->second;
}

// Adds the accounts whose settlement has moved, and fills in what each was billed and owes now.
void complete_accounts(AccountsByPayer& accounts, const std::string& month,
                       std::map<std::string, Settlement> settled, const Database& database,
                       const ChargeTable& charges, const Policy& policy) {
  auto billed = billed_for(database, month);
  for (const auto& [payer, settlement] : settled) billed.try_emplace(payer);
  for (const auto& [payer, sums] : billed) {
    const bool moved = settled_minor(settled[payer], policy) != sums.settled_minor;
    if (!moved && !accounts.contains(payer)) continue;
    ClosedAccount& account = accounts.try_emplace(payer, ClosedAccount{month, payer}).first->second;
    account.billed_minor = sums.amount_minor;
    account.waived_minor = sums.waived_minor;
    account.settled_minor = sums.settled_minor;
    account.settlement = settled[payer];
    if (!moved) continue;
    const std::vector<Invoice> closed = read_invoices(database, month, payer);
    add_causes_of_settlement(
        account, closed.empty() ? std::vector<InvoiceLine>() : closed.front().lines, policy);
  }
  if (accounts.empty()) return;
  for (const Charge& sum : charges.month_sums(month)) {
    const auto account = accounts.find(sum.terms.payer);
    if (account != accounts.end()) account->second.fresh.push_back(sum);
  }
}

}  // namespace

Settlements settle(const Database& database, const Policy& policy,
                   const std::function<void(const Ledger&)>& visit) {
  std::set<std::string> payers;
  for (const Grant& grant : policy.grants) {
    if (!grant.removed) payers.insert(grant.payer);
  }
  if (!std::ranges::all_of(policy.prices, &UnitPrice::removed)) {
    for (const std::string& payer : payers_with_use(database)) payers.insert(payer);
  }
  const std::string today = database.calendar().day(std::time(nullptr));
  Settlements settlements;
  for (const std::string& payer : payers) {
    const std::vector<DayUse> history = use_of_payer(database, payer);
    Ledger ledger(policy, database.calendar(), payer,
                  history.empty() ? today : std::max(today, history.back().date));
    for (const DayUse& use : history) ledger.draw(use);
    for (const auto& [month, settlement] : ledger.settlements())
      settlements[month][payer] = settlement;
    if (visit) visit(ledger);
  }
  return settlements;
}

std::vector<ClosedAccount> closed_accounts(const Database& database, const Settlements& settlements,
                                           const Policy& policy) {
  const std::string last_closed = closed_through(database);
  if (last_closed.empty()) return {};
  const ChargeTable charges(database);
  std::map<std::string, AccountsByPayer> by_month;
  if (!policy.grants.empty() || !policy.prices.empty()) {
    for (const std::string& month : charged_months(database)) by_month.try_emplace(month);
  }
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind != DecisionKind::kWaiveAdjustment) continue;
    by_month[decision.month][decision.payer] = {.month = decision.month, .payer = decision.payer};
  }
  for (const ClosedAccount& account : charges.changed_accounts(month_after(last_closed), policy)) {
    by_month[account.month][account.payer] = account;
  }

  std::vector<ClosedAccount> accounts;
  for (auto& [month, by_payer] : by_month) {
    if (month > last_closed) break;
    complete_accounts(by_payer, month, settlements_of(month, settlements), database, charges,
                      policy);
    for (auto& [payer, account] : by_payer) accounts.push_back(std::move(account));
  }
  return accounts;
}

std::vector<Invoice> invoices_from(const Database& database, const std::string& month,
                                   std::vector<Charge> sums, const Settlements& settlements,
                                   const Policy& policy) {
  const bool first_open = month_before(month) == closed_through(database);
  return make_invoices({.month = month,
                        .last_moment = month_period(database.calendar(), month).end - 1,
                        .charges = std::move(sums),
                        .settlements = settlements_of(month, settlements),
                        .closed = first_open ? closed_accounts(database, settlements, policy)
                                             : std::vector<ClosedAccount>()},
                       policy);
}

}  // namespace jobmeter
