#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <sstream>

#include "reconciler/answers/invoices.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/commands/period.h"
#include "reconciler/commands/remote.h"
#include "reconciler/output/invoice_writers.h"
#include "reconciler/output/pdf.h"
#include "reconciler/output/statement_page.h"
#include "reconciler/store/invoices.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_periods.h"

namespace jobmeter {
namespace {

void warn_of_no_invoice(const Database& database, const MonthInvoices& month) {
  const Calendar& calendar = database.calendar();
  if (!sees_everything(database))
    return warn(fmt::format("no payer that you manage has an invoice for {}", month.month));
  const auto ends = span_of_run_ends(database);
  warn(fmt::format("there is no invoice for {}{}", month.month,
                   ends ? fmt::format("; the runs ended from {} to {}", calendar.month(ends->begin),
                                      calendar.month(ends->end - 1))
                        : ""));
}

int run_invoice(const Arguments& arguments) {
  const std::string format =
      arguments.one_of("format", {"table", "csv", "json", "html", "pdf"}).value_or("table");
  if (format == "pdf") throw UsageError("the service makes no PDF; ask it for html");
  const bool summary = arguments.has("summary");
  const bool cost_centres = arguments.has("cost-centres");
  if (summary && cost_centres) throw UsageError("give --summary or --cost-centres, not both");
  if ((summary || cost_centres) && (arguments.has("detail") || format == "html")) {
    throw UsageError(fmt::format("--{} goes with neither --detail nor --format html or pdf",
                                 summary ? "summary" : "cost-centres"));
  }
  const bool adds_up = arguments.has("add-up");
  if (adds_up && (format != "csv" || summary || cost_centres))
    throw UsageError(
        "--add-up needs --format csv, and goes with neither --summary nor --cost-centres");
  const Database database = open_database(arguments, Database::Access::kRead);
  const Policy& policy = policy_of(database);
  const std::string name = month_option(arguments, database.calendar());
  // A row for each of many payers is written as its invoice is read.
  const bool streamed = (summary || cost_centres) && !arguments.has("payer");
  const MonthInvoices month = streamed
                                  ? month_without_invoices(database, policy, name)
                                  : invoices_of(database, policy, name, arguments.get("payer"));
  std::ranges::for_each(month.caveats, warn);
  if (month.payer && month.invoices.empty()) {
    throw NotFoundError(
        fmt::format("there is no invoice for '{}' in {}; --summary lists the payers", *month.payer,
                    month.month));
  }

  const InvoiceSetting setting{policy,
                               database.calendar(),
                               month.month,
                               month.closed,
                               arguments.has("detail") || adds_up,
                               adds_up,
                               (format == "table" || format == "html") && !summary && !cost_centres
                                   ? annexes_of(database, policy, month)
                                   : InvoiceAnnexes()};
  bool any = !month.invoices.empty();
  const Invoices for_each = [&](const auto& visit) {
    for_each_stored_invoice(database, name, month.payer, [&](const Invoice& invoice) {
      any = true;
      visit(invoice);
    });
  };
  if (summary) {
    write_invoice_summary(*arguments.out, arguments.format(), setting, for_each);
  } else if (cost_centres) {
    write_cost_centres(*arguments.out, arguments.format(), setting, for_each);
  } else {
    write_invoices(*arguments.out, format, setting, month.invoices,
                   [&](const auto& visit) { for_each_run_behind(database, policy, month, visit); });
  }
  if (!any) warn_of_no_invoice(database, month);
  return kExitDone;
}

// The converter runs where the command was typed, and so never in the service.
Command with_pdf(Command command) {
  command.run = [run = command.run](const Arguments& given) {
    if (given.get("format") != "pdf" || given.store != nullptr) return run(given);
    if (isatty(STDOUT_FILENO) != 0) throw UsageError("a PDF is not for a terminal; add > FILE.pdf");
    std::ostringstream page;
    Arguments arguments = given;
    arguments.options["format"] = {"html"};
    arguments.out = &page;
    const int status = run(arguments);
    *given.out << pdf_of(page.str(), pdf_converter_in(given.config));
    return status;
  };
  return command;
}

int run_statement(const Arguments& arguments) {
  const std::string format = arguments.page_format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const Calendar& calendar = database.calendar();
  const auto period = chosen_period(arguments, calendar);
  const std::vector<std::string> months = invoiced_months(database);
  const Policy& policy = policy_of(database);
  if (months.empty() || (policy.rates.empty() && policy.decisions.empty()))
    throw std::runtime_error("there is no invoice yet; `jobmeter rate set` starts billing");
  const bool one_month = arguments.has("month");
  const Statement statement = statement_of(
      database, policy, arguments.get("payer"),
      one_month || arguments.has("from") ? calendar.month(period->begin) : months.front(),
      one_month || arguments.has("to") ? calendar.month(period->end - 1) : months.back());
  std::ranges::for_each(statement.caveats, warn);
  write_statement(std::cout, format, statement, policy);
  return kExitDone;
}

}  // namespace

std::vector<Command> invoice_commands() {
  return {
      with_pdf(served(Command{
          .name = "invoice",
          .summary = "Print a month's invoices",
          .details = "Each shows quantities and prices, how the usage is known, and what was left "
                     "out and why. As HTML or PDF, each begins a new printed page.",
          .options =
              {db_option(),
               {"month", "YYYY-MM", "the month in which the runs ended"},
               {"payer", "NAME", "only this payer's"},
               {"detail", "", "with each run, and its charge worked out"},
               {"add-up", "",
                "as CSV: each run and each other charge, with amounts that add up to the total"},
               {"summary", "", "only each payer's total"},
               {"cost-centres", "", "only each cost centre's share"},
               {"format", "FORMAT", "table (the default), csv, json, html or pdf"}},
          .run = run_invoice})),
      {.name = "statement",
       .summary = "List and add up the invoices of several months",
       .options = {db_option(),
                   {"payer", "NAME", "only those of this payer and of all below it"},
                   {"from", "YYYY-MM", "the first month, or a year"},
                   {"to", "YYYY-MM", "the last month, or a year"},
                   {"month", "YYYY-MM", "just this month"},
                   page_format_option()},
       .run = run_statement}};
}

}  // namespace jobmeter
