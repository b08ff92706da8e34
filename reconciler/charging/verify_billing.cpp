#include "reconciler/charging/verify_billing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "reconciler/billing/item_changes.h"
#include "reconciler/billing/usage_lines.h"
#include "reconciler/charging/item_days.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/charging/priced_runs.h"
#include "reconciler/charging/prices.h"
#include "reconciler/charging/settlements.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/charges.h"
#include "reconciler/store/day_use.h"
#include "reconciler/store/held_back_runs.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/item_charges.h"
#include "reconciler/store/ledger_tables.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/stored_sums.h"
#include "reconciler/store/usage_facts.h"

namespace jobmeter {
namespace {

using AmountsByPayer = std::map<std::string, std::int64_t>;

AmountsByPayer amounts_in(const std::vector<Invoice>& invoices) {
  AmountsByPayer amounts;
  for (const Invoice& invoice : invoices) amounts[invoice.payer] = total_of(invoice.lines);
  return amounts;
}

// What rates charge in money, which follows from the runs alone.
AmountsByPayer rated_amounts_in(const std::vector<Invoice>& invoices) {
  AmountsByPayer amounts;
  for (const Invoice& invoice : invoices) {
    for (const InvoiceLine& line : invoice.lines) {
      if (line.rate_id) amounts[invoice.payer] += line.amount_minor.value_or(0);
    }
  }
  return amounts;
}

// The sums of a month's charges, calculated from its runs and not from anything stored.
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

class Verifier {
 public:
  explicit Verifier(const Database& database)
      : database_(database),
        policy_(read_policy(database)),
        charges_(database),
        last_closed_(closed_through(database)),
        allocations_(stored_allocations(database)),
        settlements_(
            settle(database, policy_, [&](const Ledger& ledger) { check_allocations(ledger); })) {
    for (const auto& some : {imported_items(database), charged_items(database)})
      items_.insert(some.begin(), some.end());
    if (policy_.has_rate_for(kReservationItem)) items_.emplace(kReservationItem);
    if (!last_closed_.empty()) {
      for (const auto& day : adjusted_item_days(database, month_after(last_closed_)))
        adjusted_.insert(day);
    }
    for_each_day_use(database, "", [&](const DayUse& use) {
      stored_use_[month_of(use.date)][{use.payer, use.unit}] += use.amount;
    });
  }

  std::vector<std::string> faults() {
    // While work is pending, open figures are known to be out of date.
    const bool is_current = !has_pending_prices(database_);
    if (is_current) {
      check_charges();
      check_kept_states();
      for (const std::int64_t id : wrong_grants_)
        faults_.push_back(fmt::format(
            "what is stored as drawn on grant {} differs from a fresh calculation", id));
    }
    std::set<std::string> months;
    for (const std::string& month : invoiced_months(database_)) months.insert(month);
    for (const std::string& month : charged_months(database_)) months.insert(month);
    for (const auto& [month, by_payer] : settlements_) months.insert(month);
    if (!last_closed_.empty()) months.insert(month_after(last_closed_));
    for (const std::string& month : months) {
      const std::vector<Invoice> invoices = read_invoices(database_, month);
      for (const Invoice& invoice : invoices) check_arithmetic(invoice);
      if (month <= last_closed_) check_closed(month, invoices);
      if (is_current) check_current(month, invoices);
    }
    return faults_;
  }

 private:
  void check_charges() {
    std::int64_t wrong = 0;
    std::string first;
    std::vector<std::string> wrong_days;
    for (const Period day : days_with_sums_or_runs(database_)) {
      DaySums sums(day, database_.calendar(), policy_);
      for_each_priced_run(database_, day, policy_,
                          [&](const ReportedRun& run, const Charge& charge) {
                            sums.add(run, charge);
                            if (charges_.charge_of(run.id) == charge &&
                                charges_.use_of(run.id) == use_of_run(run, policy_))
                              return;
                            if (wrong++ == 0) first = run.run_key;
                          });
      if (!are_stored(database_, sums)) wrong_days.push_back(database_.calendar().day(day.begin));
    }
    if (wrong > 0) {
      faults_.push_back(
          fmt::format("the stored charge of {} differs from a fresh one; the first is {}",
                      counted(wrong, "run"), first));
    }
    if (!wrong_days.empty()) {
      faults_.push_back("the sums that reports read differ from the runs that ended on " +
                        first_few(wrong_days));
    }
  }

  // A period that has begun since the last reconcile is not stored yet.
  void check_allocations(const Ledger& ledger) {
    for (const Allocation& one : ledger.allocations()) {
      const std::vector<StoredAllocation>& stored = allocations_[one.grant->id];
      const auto same = std::ranges::find(stored, one.from, &StoredAllocation::from);
      if (same == stored.end() ? one.drawn != Drawn() : *same != as_stored(one))
        wrong_grants_.insert(one.grant->id);
    }
  }

  // Balances and later reconciles go on from these.
  void check_kept_states() {
    std::vector<std::string> months;
    PayerNames payers;
    for (std::string month(kLastDate); !(month = kept_month_before(database_, month)).empty();) {
      months.insert(months.begin(), month);
      for (const std::string& payer : payers_with_state(database_, month)) payers.insert(payer);
    }
    if (months.empty()) return;
    for (const auto& [payer, place] : policy_.grants_by_payer) payers.insert(payer);
    for (const PayerNames& family : families_of(payers, policy_)) {
      Ledger ledger = open_ledger(database_, policy_, family, "", last_day_of_month(months.back()));
      const auto wrong = std::ranges::find_if(months, [&](const std::string& month) {
        ledger.run_through(last_day_of_month(month));
        return !std::ranges::is_permutation(ledger.state_after(month).draws,
                                            ledger_state(database_, family, month).draws);
      });
      if (wrong == months.end()) continue;
      faults_.push_back(
          fmt::format("{}, payer {}: the stored balance differs from a fresh calculation", *wrong,
                      *family.begin()));
    }
  }

  void check_arithmetic(const Invoice& invoice) {
    for (const InvoiceLine& line : invoice.lines) {
      if (!line.price || line.amount_minor == quantity_times_price(line, policy_)) continue;
      faults_.push_back(fmt::format("{}, payer {}: the amount for {} is not quantity times price",
                                    invoice.month, invoice.payer,
                                    line.measure ? kMeasureUnits[*line.measure] : line.unit));
    }
    compare(invoice.month, "the total", {{invoice.payer, invoice.total_minor}}, "its lines give",
            amounts_in({invoice}));
    compare(invoice.month, "the tax", {{invoice.payer, invoice.tax_minor}}, "its percentage gives",
            {{invoice.payer, tax_on(invoice, policy_.currency)}});
  }

  void check_closed(const std::string& month, const std::vector<Invoice>& invoices) {
    const auto kept_through = [&](const std::string& last_month) {
      return usage_of(month, charges_.invoiced_sums(month, last_month),
                      billed_item_sums(database_, month, last_month));
    };
    compare(month, "the closed usage", rated_amounts_in(invoices), "the runs kept with it give",
            kept_through(month));

    AmountsByPayer billed;
    for (const auto& [payer, sum] : billed_for(database_, month)) {
      billed[payer] = sum.amount_minor - sum.settled_minor;
    }
    // A run is not billed anew for another rate of the same price, but is rounded in another line.
    const auto most_lines = std::ssize(policy_.rates) * (std::ssize(kMeasures) + 1) +
                            std::ssize(policy_.prices) + std::ssize(policy_.decisions);
    compare(month, "usage with closed adjustments", billed, "the runs kept with them give",
            kept_through(last_closed_), most_lines);
  }

  void check_current(const std::string& month, const std::vector<Invoice>& invoices) {
    if (std::ranges::count(held_back_months(database_), month) > 0) return;
    const std::vector<Charge> fresh = fresh_sums(database_, month, policy_);
    const std::vector<ItemCharge> items = check_items(month);
    compare(month, "the sum of the stored days",
            usage_of(month, charges_.month_sums(month), item_sums_of(database_, month)),
            "a fresh calculation gives", usage_of(month, fresh, items));
    std::vector<Charge> all = fresh;
    append_charges(all, items);
    check_use(month, all);
    if (month <= last_closed_) return;
    compare(month, "the open invoice", amounts_in(invoices), "a fresh calculation gives",
            amounts_in(invoices_from(database_, month, fresh, items, settlements_, policy_)));
  }

  // Returns the month's sums, calculated from the readings, amounts and reservations.
  std::vector<ItemCharge> check_items(const std::string& month) {
    ItemMonth sums;
    for (const std::string& item : items_) {
      std::vector<std::string> wrong;
      for (std::string date = month + "-01"; month_of(date) == month; date = day_after(date)) {
        const std::vector<ItemCharge> fresh = item_days_.charges_on(item, date);
        for (const ItemCharge& one : fresh) sums.add(one);
        const bool is_adjusted_if_changed =
            month > last_closed_ || adjusted_.contains({item, date}) ||
            items_bill_alike(billed_items_on(database_, item, date, last_closed_), fresh, policy_);
        if (fresh != item_charges_on(database_, item, date) || !is_adjusted_if_changed)
          wrong.push_back(date);
      }
      if (wrong.empty()) continue;
      faults_.push_back(
          fmt::format("the stored charge of {} differs from a fresh one on {}; the first is {}",
                      item, counted(std::ssize(wrong), "day"), wrong.front()));
    }
    return std::move(sums).sums();
  }

  // To four decimals, since a waived part is rounded day by day.
  void check_use(const std::string& month, const std::vector<Charge>& fresh) {
    std::map<std::pair<std::string, std::string>, Cost>& differences = stored_use_[month];
    for (const Charge& sum : fresh) {
      for (const auto& [unit, amount] : amounts_due(sum, policy_))
        differences[{sum.terms.payer, std::string(unit)}] -= amount;
    }
    for (const auto& [whose, difference] : differences) {
      if (format_amount(difference, 4) == "0.0000") continue;
      faults_.push_back(
          fmt::format("{}, payer {}: the stored use of {} is {} off a fresh calculation", month,
                      whose.first, whose.second, format_amount(difference)));
    }
  }

  AmountsByPayer usage_of(const std::string& month, const std::vector<Charge>& sums,
                          const std::vector<ItemCharge>& items) const {
    return rated_amounts_in(
        make_invoices({.month = month, .charges = sums, .items = items}, policy_));
  }

  void compare(const std::string& month, const char* stored_name, AmountsByPayer stored,
               const char* expected_name, AmountsByPayer expected, std::int64_t tolerance = 0) {
    for (const auto& [payer, amount] : expected) stored.try_emplace(payer);
    for (const auto& [payer, amount] : stored) {
      if (std::abs(amount - expected[payer]) <= tolerance) continue;
      faults_.push_back(fmt::format("{}, payer {}: {} is {}, but {} {}", month, payer, stored_name,
                                    policy_.currency.format(amount), expected_name,
                                    policy_.currency.format(expected[payer])));
    }
  }

  const Database& database_;
  const Policy policy_;
  const ChargeTable charges_;
  const std::string last_closed_;
  std::map<std::int64_t, std::vector<StoredAllocation>> allocations_;
  std::set<std::int64_t> wrong_grants_;
  const Settlements settlements_;
  // By month, and by payer and unit.
  std::map<std::string, std::map<std::pair<std::string, std::string>, Cost>> stored_use_;
  ItemDays item_days_{database_, policy_, ""};
  std::set<std::string> items_;
  std::set<std::pair<std::string, std::string>> adjusted_;  // Items and dates.
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<std::string> verify_billing(const Database& database) {
  return Verifier(database).faults();
}

}  // namespace jobmeter
