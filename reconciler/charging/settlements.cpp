#include "reconciler/charging/settlements.h"

#include <algorithm>
#include <map>
#include <utility>

#include "reconciler/billing/item_changes.h"
#include "reconciler/billing/usage_lines.h"
#include "reconciler/charging/adjustment_causes.h"
#include "reconciler/store/charges.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/item_charges.h"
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
  }
  if (accounts.empty()) return;
  std::vector<Charge> fresh = charges.month_sums(month);
  append_charges(fresh, item_sums_of(database, month));
  for (const Charge& sum : fresh) {
    const auto account = accounts.find(sum.terms.payer);
    if (account != accounts.end() && sum.terms.is_on_invoice())
      account->second.fresh.push_back(sum);
  }
}

// By payer. A fee that is refunded is for a closed month too, but is no adjustment.
std::map<std::string, std::vector<InvoiceLine>> stored_adjustments(
    const Database& database, const std::string& month, const std::string& before_month) {
  std::map<std::string, std::vector<InvoiceLine>> by_payer;
  if (before_month.empty()) return by_payer;
  for_each_stored_invoice(database, month, std::nullopt, [&](const Invoice& invoice) {
    for (const InvoiceLine& line : invoice.lines) {
      if (line.for_month < std::min(month, before_month) && line.kind != LineKind::kFee)
        by_payer[invoice.payer].push_back(line);
    }
  });
  return by_payer;
}

}  // namespace

std::vector<ClosedAccount> closed_accounts(const Database& database, const Settlements& settlements,
                                           const Policy& policy, const std::string& first_month) {
  const std::string last_closed = closed_through(database);
  if (last_closed.empty() || first_month > last_closed) return {};
  const ChargeTable charges(database);
  std::map<std::string, AccountsByPayer> by_month;
  if (policy.ever_had_grant_or_price()) {
    for (const std::string& month : charged_months(database)) by_month.try_emplace(month);
    // An entry can bill use in a month without runs.
    for (const Grant& grant : policy.grants) {
      for (const GrantEntry& entry : grant.entries) by_month.try_emplace(month_of(entry.date));
    }
  }
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind != DecisionKind::kWaiveAdjustment) continue;
    by_month[decision.month][decision.payer] = {.month = decision.month, .payer = decision.payer};
  }
  ClosedAccounts changed = charges.changed_accounts(month_after(last_closed), policy);
  for (const auto& [item, date] : adjusted_item_days(database, month_after(last_closed))) {
    add_item_changes(changed, billed_items_on(database, item, date, last_closed),
                     item_charges_on(database, item, date), policy);
  }
  for (const auto& [whose, account] : changed) by_month[account.month][account.payer] = account;

  std::vector<ClosedAccount> accounts;
  for (auto& [month, by_payer] : by_month) {
    if (month < first_month || month > last_closed) continue;
    complete_accounts(by_payer, month, settlements_of(month, settlements), database, charges,
                      policy);
    for (auto& [payer, account] : by_payer) accounts.push_back(std::move(account));
  }
  split_by_cause(accounts, changed, database, policy);
  return accounts;
}

std::vector<Invoice> invoices_from(const Database& database, const std::string& month,
                                   std::vector<Charge> sums, std::vector<ItemCharge> items,
                                   const Settlements& settlements, const Policy& policy,
                                   const std::string& first_changed_month) {
  MonthCharges charges{.month = month,
                       .last_moment = month_period(database.calendar(), month).end - 1,
                       .charges = std::move(sums),
                       .items = std::move(items),
                       .settlements = settlements_of(month, settlements)};
  if (month_before(month) == closed_through(database)) {
    charges.earlier_adjustments = stored_adjustments(database, month, first_changed_month);
    charges.closed = closed_accounts(database, settlements, policy, first_changed_month);
  }
  return make_invoices(charges, policy);
}

}  // namespace jobmeter
