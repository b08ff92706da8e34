#include "reconciler/answers/invoices.h"

#include <algorithm>

#include "reconciler/billing/working.h"
#include "reconciler/charging/ledgers.h"
#include "reconciler/store/charges.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {

std::optional<Signature> closing_of(const std::string& month, const Policy& policy) {
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind == DecisionKind::kClose && !decision.revoked && decision.month >= month)
      return decision.made;
  }
  return std::nullopt;
}

MonthInvoices month_without_invoices(const Database& database, const Policy& policy,
                                     const std::string& month) {
  MonthInvoices answer{.month = month, .closed = closing_of(month, policy)};
  if (policy.rates.empty()) answer.caveats = {"no rate is set; `jobmeter rate set` sets one"};
  if (answer.closed) return answer;
  const Period period = month_period(database.calendar(), month);
  for (const Caveats& more : {caveats_on_runs(database, period, "its runs may be missing here"),
                              caveats_on_upgrade(database)})
    answer.caveats.insert(answer.caveats.end(), more.begin(), more.end());
  return answer;
}

MonthInvoices invoices_of(const Database& database, const Policy& policy, const std::string& month,
                          const std::optional<std::string>& payer) {
  MonthInvoices answer = month_without_invoices(database, policy, month);
  answer.payer = payer;
  answer.invoices = read_invoices(database, month, payer);
  return answer;
}

InvoiceAnnexes annexes_of(const Database& database, const Policy& policy,
                          const MonthInvoices& month) {
  if (month.invoices.empty()) return {};
  InvoiceAnnexes annexes =
      month.closed ? frozen_grants_left(database, month.month, month.payer)
                   : work_out_grants_left(database, policy, month.month, month.invoices);
  ChargeTable(database).for_each_invoiced_run(
      month.month, month.closed.has_value(), month.payer,
      [&](const InvoicedRun& run) {
        const Terms& terms = run.charge.terms;
        if (run.month == month.month && billed_rate(terms, policy) != nullptr &&
            sees_all_of(database, terms.payer))
          annexes[terms.payer].members[run.user].add(run.charge, policy);
      },
      true);
  return annexes;
}

void for_each_run_behind(const Database& database, const Policy& policy, const MonthInvoices& month,
                         const std::function<void(const InvoicedRun&)>& visit) {
  // Unlike a list of runs, an invoice cannot be asked for in parts.
  constexpr int kTimesTheRowLimit = 10;
  std::size_t count = 0;
  RunFinder finder(database);
  ChargeTable(database).for_each_invoiced_run(
      month.month, month.closed.has_value(), month.payer, [&](InvoicedRun& run) {
        if (!sees_all_of(database, run.charge.terms.payer)) return;
        check_row_count(database, ++count, kTimesTheRowLimit);
        const Rate* rate = policy.rate(run.charge.terms.rate_id);
        const bool needs_run = rate != nullptr && rate->has_formula();
        run.workings =
            workings_of(run.charge, needs_run ? finder.find(run.run_key) : nullptr, policy);
        visit(run);
      });
}

Statement statement_of(const Database& database, const Policy& policy,
                       const std::optional<std::string>& payer, const std::string& from_month,
                       const std::string& to_month) {
  const auto last_moment = [&](const std::string& month) {
    return month_period(database.calendar(), month).end - 1;
  };
  Statement statement{payer, from_month, to_month, closed_through(database)};
  statement.address =
      policy.payers.detail(RuleKind::kAddress, payer.value_or(""), last_moment(to_month));
  for (const std::string& month : invoiced_months(database)) {
    if (month < from_month || month > to_month) continue;
    for_each_stored_invoice(database, month, std::nullopt, [&](Invoice& invoice) {
      const auto ancestors = policy.payers.ancestors_of(invoice.payer, last_moment(month));
      if (payer && invoice.payer != *payer && std::ranges::count(ancestors, *payer) == 0) return;
      statement.total_minor = checked_sum(statement.total_minor, invoice.total_minor);
      statement.tax_minor = checked_sum(statement.tax_minor, invoice.tax_minor);
      invoice.lines = std::vector<InvoiceLine>();
      statement.invoices.push_back(std::move(invoice));
    });
  }
  if (statement.invoices.empty()) statement.caveats = {"no invoice matches"};
  return statement;
}

}  // namespace jobmeter
