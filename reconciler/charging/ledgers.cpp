#include "reconciler/charging/ledgers.h"

#include <algorithm>
#include <ctime>
#include <iterator>

#include "reconciler/store/day_use.h"
#include "reconciler/store/ledger_tables.h"

namespace jobmeter {
namespace {

// Enough for a yearly limit and for a year's chart. What needs an earlier month runs from the
// start.
constexpr int kKeptMonths = 15;

std::string month_after_kept(const std::string& kept_month) {
  return kept_month.empty() ? "" : month_after(kept_month);
}

Ledger ledger_after(const Database& database, const Policy& policy, const PayerNames& family,
                    const std::string& kept_month, const std::string& last_date) {
  return {policy, family, use_of_payers(database, family, month_after_kept(kept_month)), last_date,
          ledger_state(database, family, kept_month)};
}

// Those that a grant or a price affects after `kept_month`.
PayerNames payers_to_settle(const Database& database, const Policy& policy,
                            const std::string& kept_month) {
  PayerNames payers;
  for (const Grant& grant : policy.grants) {
    if (!grant.removed) payers.insert(grant.payer);
  }
  if (!policy.has_price()) return payers;
  for (const auto& some : {payers_with_use(database, month_after_kept(kept_month)),
                           payers_with_state(database, kept_month)})
    payers.insert(some.begin(), some.end());
  return payers;
}

void add_settlements(Settlements& all, const Ledger& ledger) {
  for (const auto& [month, by_payer] : ledger.settlements())
    all[month].insert(by_payer.begin(), by_payer.end());
}

// They end before the month that use is still coming for.
std::vector<std::string> months_to_keep(const Database& database, const std::string& kept_month,
                                        const std::string& today) {
  std::vector<std::string> months;
  const std::string last = month_of(std::min(last_day_of_use(database), today));
  for (int back = last.empty() ? 0 : kKeptMonths; back > 0; --back) {
    if (std::string month = months_later(last, -back); month > kept_month) months.push_back(month);
  }
  return months;
}

}  // namespace

Ledger open_ledger(const Database& database, const Policy& policy, const PayerNames& family,
                   const std::string& first_month, const std::string& last_date) {
  return ledger_after(database, policy, family, kept_month_before(database, first_month),
                      last_date);
}

std::vector<PayerNames> families_of(const PayerNames& payers, const Policy& policy) {
  std::vector<PayerNames> families;
  PayerNames done;
  for (const std::string& payer : payers) {
    if (done.contains(payer)) continue;
    const PayerNames& family = families.emplace_back(family_of(payer, policy));
    done.insert(family.begin(), family.end());
  }
  return families;
}

Settlements settle(const Database& database, const Policy& policy,
                   const std::function<void(const Ledger&)>& visit) {
  const std::string today = database.calendar().day(std::time(nullptr));
  Settlements settlements;
  for (const PayerNames& family : families_of(payers_to_settle(database, policy, ""), policy)) {
    Ledger ledger = ledger_after(database, policy, family, "", today);
    ledger.run_through();
    add_settlements(settlements, ledger);
    if (visit) visit(ledger);
  }
  return settlements;
}

Settlements settle_and_store(Database& database, const Policy& policy,
                             const std::string& first_month) {
  if (!policy.ever_had_grant_or_price()) return {};
  const std::string today = database.calendar().day(std::time(nullptr));
  const std::string kept_month = kept_month_before(database, first_month);
  const std::vector<std::string> months = months_to_keep(database, kept_month, today);
  std::vector<std::string> last_days;
  std::ranges::transform(months, std::back_inserter(last_days), last_day_of_month);
  LedgerWriter writer(database, kept_month, months);
  Settlements settlements;
  for (const PayerNames& family :
       families_of(payers_to_settle(database, policy, kept_month), policy)) {
    Ledger ledger = ledger_after(database, policy, family, kept_month, today);
    for (std::size_t i = 0; i < months.size(); ++i) {
      ledger.run_through(last_days[i]);
      writer.add_state(ledger.state_after(months[i]));
    }
    ledger.run_through();
    writer.replace_allocations(ledger.allocations());
    add_settlements(settlements, ledger);
  }
  return settlements;
}

InvoiceAnnexes work_out_grants_left(const Database& database, const Policy& policy,
                                    const std::string& month,
                                    const std::vector<Invoice>& invoices) {
  const std::string last_day = last_day_of_month(month);
  PayerNames payers;
  for (const Invoice& invoice : invoices) {
    if (!policy.grants_open_to(invoice.payer, last_day).empty()) payers.insert(invoice.payer);
  }
  InvoiceAnnexes annexes;
  for (const PayerNames& family : families_of(payers, policy)) {
    Ledger ledger = open_ledger(database, policy, family, month, last_day);
    ledger.run_through(last_day);
    for (const std::string& payer : family) {
      if (payers.contains(payer))
        annexes[payer].grants = grants_left_after(month, payer, ledger, policy);
    }
  }
  return annexes;
}

}  // namespace jobmeter
