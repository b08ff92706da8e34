#include "reconciler/pipeline/verify_billing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "reconciler/model/wording.h"
#include "reconciler/pipeline/priced_runs.h"
#include "reconciler/pipeline/prices.h"
#include "reconciler/store/charge_store.h"
#include "reconciler/store/held_runs.h"
#include "reconciler/store/invoice_store.h"
#include "reconciler/store/policy_store.h"

namespace jobmeter {
namespace {

using AmountsByPayer = std::map<std::string, std::int64_t>;

AmountsByPayer amounts_in(const std::vector<Invoice>& invoices, std::optional<LineKind> kind) {
  AmountsByPayer amounts;
  for (const Invoice& invoice : invoices) {
    for (const InvoiceLine& line : invoice.lines) {
      if (!kind || line.kind == *kind) amounts[invoice.payer] += line.amount_minor.value_or(0);
    }
  }
  return amounts;
}

class Verifier {
 public:
  explicit Verifier(const Database& database)
      : database_(database),
        policy_(read_policy(database)),
        charges_(database),
        last_closed_(closed_through(database)) {}

  std::vector<std::string> faults() {
    // While work is pending, open figures are known to be out of date.
    const bool settled = stores_charges(database_) && !has_pending_prices(database_);
    if (settled) check_charges();
    std::set<std::string> months;
    for (const std::string& month : invoiced_months(database_)) months.insert(month);
    for (const std::string& month : charged_months(database_)) months.insert(month);
    if (!last_closed_.empty()) months.insert(month_after(last_closed_));
    for (const std::string& month : months) {
      const std::vector<Invoice> invoices = read_invoices(database_, month);
      for (const Invoice& invoice : invoices) check_arithmetic(invoice);
      if (month <= last_closed_) check_closed(month, invoices);
      if (settled) check_current(month, invoices);
    }
    return faults_;
  }

 private:
  void check_charges() {
    std::int64_t wrong = 0;
    std::string first;
    for_each_priced_run(database_, kAllTime, policy_,
                        [&](const BillableRun& run, const Charge& charge) {
                          if (charges_.charge_of(run.id) == charge) return;
                          if (wrong++ == 0) first = run.run_key;
                        });
    if (wrong == 0) return;
    faults_.push_back(
        fmt::format("the stored charge of {} differs from a fresh one; the first is {}",
                    counted(wrong, "run"), first));
  }

  void check_arithmetic(const Invoice& invoice) {
    for (const InvoiceLine& line : invoice.lines) {
      if (!line.price || !line.item) continue;
      const Cost cost = cost_of(*line.item, line.count.value_or(0), *line.price);
      if (line.amount_minor == rounded(cost, policy_.currency.decimals)) continue;
      faults_.push_back(fmt::format("{}, payer {}: the amount for {} is not quantity times price",
                                    invoice.month, invoice.payer, kItemUnits[*line.item]));
    }
    compare(invoice.month, "the total", {{invoice.payer, invoice.total_minor}}, "its lines give",
            amounts_in({invoice}, std::nullopt));
  }

  void check_closed(const std::string& month, const std::vector<Invoice>& invoices) {
    compare(month, "the closed usage", amounts_in(invoices, LineKind::kUsage),
            "the runs kept with it give", usage_of(month, charges_.invoiced_sums(month, month)));

    AmountsByPayer billed;
    for (const auto& [payer, sum] : billed_for(database_, month)) billed[payer] = sum.amount_minor;
    // A run is not billed anew for another rate of the same price, but is rounded in another line.
    const auto most_lines = std::ssize(policy_.rates) * std::ssize(kItems);
    compare(month, "usage with closed adjustments", billed, "the runs kept with them give",
            usage_of(month, charges_.invoiced_sums(month, last_closed_)), most_lines);
  }

  void check_current(const std::string& month, const std::vector<Invoice>& invoices) {
    if (std::ranges::count(held_back_months(database_), month) > 0) return;
    const std::vector<Charge> fresh = fresh_sums(database_, month, policy_);
    compare(month, "the sum of the stored days", usage_of(month, charges_.month_sums(month)),
            "a fresh calculation gives", usage_of(month, fresh));
    if (month <= last_closed_) return;
    const bool first_open = !last_closed_.empty() && month == month_after(last_closed_);
    const auto closed =
        first_open ? closed_accounts(database_, policy_) : std::vector<ClosedAccount>();
    compare(month, "the open invoice", amounts_in(invoices, std::nullopt),
            "a fresh calculation gives",
            amounts_in(make_invoices(month, fresh, closed, policy_), std::nullopt));
  }

  AmountsByPayer usage_of(const std::string& month, const std::vector<Charge>& sums) const {
    return amounts_in(make_invoices(month, sums, {}, policy_), LineKind::kUsage);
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
  const ChargeStore charges_;
  const std::string last_closed_;
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<std::string> verify_billing(const Database& database) {
  return Verifier(database).faults();
}

}  // namespace jobmeter
