#include "reconciler/pipeline/prices.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "reconciler/pipeline/priced_runs.h"
#include "reconciler/store/charge_store.h"
#include "reconciler/store/invoice_store.h"
#include "reconciler/store/policy_store.h"

namespace jobmeter {
namespace {

class Pricer {
 public:
  explicit Pricer(Database& database)
      : database_(database),
        policy_(read_policy(database)),
        charges_(database),
        last_closed_(closed_through(database)),
        first_open_(last_closed_.empty() ? "" : month_after(last_closed_)) {}

  // A UTC day lies in one local month, or in two.
  void price_day(std::int64_t day) {
    const Calendar& calendar = database_.calendar();
    const Period whole{day * kDayS, (day + 1) * kDayS};
    if (calendar.month(whole.begin) == calendar.month(whole.end - 1)) return price(day, whole);
    const std::int64_t midnight = calendar.day_around(whole.end - 1).begin;
    price(day, {whole.begin, midnight});
    price(day, {midnight, whole.end});
  }

  void touch_open_months() {
    touch(first_open_);
    for (const std::string& month : invoiced_months(database_)) touch(month);
    for (const auto& [id, decision] : policy_.decisions) touch(decision.month);
  }

  void write_invoices() {
    for (const std::string& month : touched_) {
      const auto closed =
          month == first_open_ ? closed_accounts(database_, policy_) : std::vector<ClosedAccount>();
      replace_invoices(database_, month,
                       make_invoices(month, charges_.month_sums(month), closed, policy_));
    }
  }

 private:
  void touch(const std::string& month) {
    if (!month.empty()) touched_.insert(month <= last_closed_ ? first_open_ : month);
  }

  void price(std::int64_t day, Period ended) {
    const std::string month = database_.calendar().month(ended.begin);
    if (month <= last_closed_) {
      // By the hour, as what was billed is held in memory.
      constexpr std::int64_t kHourS = 3600;
      for (std::int64_t begin = ended.begin; begin < ended.end; begin += kHourS) {
        price_and_adjust({begin, std::min(begin + kHourS, ended.end)});
      }
    } else {
      for_each_priced_run(
          database_, ended, policy_,
          [&](const BillableRun& run, const Charge& charge) { charges_.put(run.id, charge); });
    }
    charges_.finish_day(month, day);
    touch(month);
  }

  void price_and_adjust(Period ended) {
    charges_.drop_open_adjustments(ended, last_closed_);
    auto billed = charges_.billed_runs(ended, last_closed_);
    for_each_priced_run(
        database_, ended, policy_, [&](const BillableRun& run, const Charge& charge) {
          charges_.put(run.id, charge);
          const auto before = billed.find(run.run_key);
          if (before != billed.end() && bills_alike(before->second.charge, charge, policy_)) {
            billed.erase(before);
          } else {
            charges_.rebill(run.id, charge, first_open_);
          }
        });
    for (const auto& [run_key, changed] : billed) charges_.reverse(run_key, changed, first_open_);
  }

  Database& database_;
  const Policy policy_;
  ChargeStore charges_;
  const std::string last_closed_;
  const std::string first_open_;
  std::set<std::string> touched_;
};

void price_pending_days(Database& database, bool all_open_invoices) {
  if (learn_node_sizes(database)) mark_price_days_with_whole_nodes(database);
  Pricer pricer(database);
  for (const std::int64_t day : pending_price_days(database)) pricer.price_day(day);
  if (all_open_invoices) pricer.touch_open_months();
  pricer.write_invoices();
}

}  // namespace

void refresh_prices(Database& database) {
  const bool upgrading = database.number_setting(kUpgradeSetting) != 0;
  if (pending_price_days(database).empty() && !upgrading) return;
  database.transaction([&] {
    extend_calendar_days(database);
    if (stores_charges(database)) price_pending_days(database, false);
    clear_pending_price_days(database);
    if (upgrading) database.set_setting(kUpgradeSetting, "0");
  });
}

void reprice(Database& database, std::optional<std::int64_t> since) {
  database.transaction([&] {
    if (!stores_charges(database)) since = kAllTime.begin;
    start_storing_charges(database);
    extend_calendar_days(database);
    if (since) mark_price_days_since(database, *since);
    price_pending_days(database, true);
    clear_pending_price_days(database);
  });
}

std::vector<ClosedAccount> closed_accounts(const Database& database, const Policy& policy) {
  const std::string last_closed = closed_through(database);
  if (last_closed.empty()) return {};
  const ChargeStore charges(database);
  std::map<std::string, std::map<std::string, ClosedAccount>> by_month;
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind != DecisionKind::kWaiveAdjustment) continue;
    by_month[decision.month][decision.payer] = {.month = decision.month, .payer = decision.payer};
  }
  for (const ClosedAccount& account : charges.changed_accounts(month_after(last_closed))) {
    by_month[account.month][account.payer] = account;
  }

  std::vector<ClosedAccount> accounts;
  for (auto& [month, by_payer] : by_month) {
    for (const Charge& sum : charges.month_sums(month)) {
      const auto account = by_payer.find(sum.terms.payer);
      if (account != by_payer.end()) account->second.fresh.push_back(sum);
    }
    auto billed = billed_for(database, month);
    for (auto& [payer, account] : by_payer) {
      account.billed_minor = billed[payer].amount_minor;
      account.waived_minor = billed[payer].waived_minor;
      accounts.push_back(std::move(account));
    }
  }
  return accounts;
}

std::vector<Charge> fresh_sums(const Database& database, const std::string& month,
                               const Policy& policy) {
  std::map<Terms, Quantities> by_terms;
  for_each_priced_run(database, month_period(database.calendar(), month), policy,
                      [&](const BillableRun&, const Charge& charge) {
                        by_terms[charge.terms] += charge.quantities;
                      });
  std::vector<Charge> sums;
  sums.reserve(by_terms.size());
  for (const auto& [terms, quantities] : by_terms) sums.push_back({terms, quantities});
  return sums;
}

}  // namespace jobmeter
