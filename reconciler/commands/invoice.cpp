#include <fmt/format.h>

#include <iostream>

#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/output/html.h"
#include "reconciler/output/invoice_writers.h"
#include "reconciler/pipeline/prices.h"
#include "reconciler/pipeline/unread_logs.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/charge_store.h"
#include "reconciler/store/invoice_store.h"
#include "reconciler/store/policy_store.h"

namespace jobmeter {
namespace {

std::optional<Signature> closing_of(const std::string& month, const Policy& policy) {
  for (const auto& [id, decision] : policy.decisions) {
    if (decision.kind == DecisionKind::kClose && !decision.revoked && decision.month >= month)
      return decision.made;
  }
  return std::nullopt;
}

std::vector<Invoice> invoices_for(const Database& database, const InvoiceSetting& setting,
                                  const std::optional<std::string>& payer) {
  const std::string& month = setting.month;
  if (setting.policy.rates.empty()) warn("no rate is set; `jobmeter rate set` sets one");
  if (!setting.closed && has_pending_prices(database)) {
    warn("a reconcile is under way or was interrupted, so its runs may be missing here");
  }
  if (!setting.closed) {
    const Period period = month_period(setting.calendar, month);
    for (const std::string& warning : unread_file_warnings(database, period)) warn(warning);
    warn_of_held_back_changes(database);
  }
  std::vector<Invoice> invoices =
      stores_charges(database)
          ? read_invoices(database, month)
          : make_invoices(month, fresh_sums(database, month, setting.policy), {}, setting.policy);
  if (payer) {
    std::erase_if(invoices, [&](const Invoice& invoice) { return invoice.payer != *payer; });
    if (invoices.empty()) {
      throw std::runtime_error(fmt::format(
          "there is no invoice for '{}' in {}; --summary lists the payers", *payer, month));
    }
  }
  if (invoices.empty()) {
    const auto ends = span_of_run_ends(database);
    warn(fmt::format(
        "there is no invoice for {}{}", month,
        ends ? fmt::format("; the runs ended from {} to {}", setting.calendar.month(ends->begin),
                           setting.calendar.month(ends->end - 1))
             : ""));
  }
  return invoices;
}

void write_invoices(InvoiceWriter& writer, const Database& database, const InvoiceSetting& setting,
                    const std::vector<Invoice>& invoices, const std::optional<std::string>& payer) {
  // Invoices and runs both come in the order of their payers.
  std::size_t begun = 0;
  const auto begin_up_to = [&](const std::string& name) {
    while (begun < invoices.size() && invoices[begun].payer <= name) {
      if (begun > 0) writer.end();
      writer.begin(invoices[begun++]);
    }
  };
  if (setting.with_runs) {
    ChargeStore(database).for_each_invoiced_run(
        setting.month, setting.closed.has_value(), payer, [&](const InvoicedRun& run) {
          begin_up_to(run.charge.terms.payer);
          if (begun == 0 || invoices[begun - 1].payer != run.charge.terms.payer) return;
          writer.add_run(invoiced_run_cells(run, invoices[begun - 1], setting));
        });
  }
  if (!invoices.empty()) {
    begin_up_to(invoices.back().payer);
    writer.end();
  }
  writer.finish();
}

int run_invoice(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const bool summary = arguments.has("summary");
  if (summary && (arguments.has("detail") || format == "html")) {
    throw UsageError("--summary goes with neither --detail nor --format html");
  }
  const Database database = open_database(arguments, Database::Access::kRead);
  const std::string month = month_option(arguments, database.calendar());
  const Policy policy = read_policy(database);
  const InvoiceSetting setting{policy, database.calendar(), month, closing_of(month, policy),
                               arguments.has("detail")};
  const auto payer = arguments.get("payer");
  const std::vector<Invoice> invoices = invoices_for(database, setting, payer);
  if (summary) {
    Listing listing(std::cout, arguments.format(), invoice_columns());
    for (const Invoice& invoice : invoices) listing.add(invoice_cells(invoice, setting));
    listing.finish();
  } else {
    write_invoices(*invoice_writer(format, std::cout, setting), database, setting, invoices, payer);
  }
  return kExitDone;
}

}  // namespace

Command invoice_command() {
  return {.name = "invoice",
          .summary = "Print a month's invoices",
          .details =
              "Each shows quantities and prices, how the usage is known, and what was left "
              "out and why. As HTML, each begins a new printed page.",
          .options = {db_option(),
                      {"month", "YYYY-MM", "the month in which the runs ended"},
                      {"payer", "NAME", "only this payer's"},
                      {"detail", "", "with each run, its invoice lines and its log line"},
                      {"summary", "", "only each payer's total"},
                      page_format_option()},
          .run = run_invoice};
}

}  // namespace jobmeter
