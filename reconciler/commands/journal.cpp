#include "reconciler/billing/journal.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>

#include "reconciler/answers/invoices.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

std::vector<Column> journal_columns() {
  return {"entry",       "date",
          "month",       "invoice",
          "payer",       {"order_number", ""},
          "account",     "cost_centre",
          "kind",        "item",
          "debit",       "credit",
          "currency",    {"tax_percent", ""},
          {"status", ""}};
}

int run_journal(const Arguments& arguments) {
  const Format format = arguments.has("format") ? arguments.format() : Format::kCsv;
  const Database database = open_database(arguments, Database::Access::kRead);
  const Policy& policy = policy_of(database);
  const Calendar& calendar = database.calendar();
  const MonthInvoices month =
      month_without_invoices(database, policy, month_option(arguments, calendar));
  std::ranges::for_each(month.caveats, warn);
  if (!month.closed)
    warn(fmt::format("{} is open, so these figures may change: close it before you post them",
                     month.month));
  const AccountCodes codes = read_account_codes(database);
  const Cell date = month.closed ? Cell(calendar.day(month.closed->time)) : Cell();
  std::set<std::string> unset;
  std::int64_t number = 0;
  Listing listing(std::cout, format, journal_columns());
  for_each_stored_invoice(database, month.month, std::nullopt, [&](const Invoice& invoice) {
    const std::string_view payer_class =
        policy.payers.class_on(invoice.payer, last_day_of_month(month.month));
    for (const JournalEntry& entry : journal_of(invoice, codes, payer_class)) {
      ++number;
      for (const bool is_debit : {true, false}) {
        // On both rows, a cost centre's debit and credit would cancel out.
        const bool is_payers = is_debit == (entry.amount_minor > 0);
        const JournalAccount& account = is_payers ? entry.payers_account : entry.sites_account;
        if (!account.is_set) unset.insert(account.code);
        const std::int64_t minor = std::abs(entry.amount_minor);
        listing.add({number, date, month.month, text_cell(invoice.reference), invoice.payer,
                     text_cell(invoice.order_number), account.code,
                     is_payers ? text_cell(entry.cost_centre) : Cell(), entry.kind, entry.item,
                     money_cell(is_debit ? minor : 0, policy.currency),
                     money_cell(is_debit ? 0 : minor, policy.currency), policy.currency.code,
                     percent_cell(invoice.tax), month.closed ? "closed" : "open"});
      }
    }
  });
  listing.finish();
  if (number == 0) warn(fmt::format("no invoice of {} has an amount", month.month));
  if (!unset.empty()) {
    warn(
        fmt::format("no code is set for the accounts {}; give `jobmeter site set --account-code "
                    "{}=CODE`",
                    fmt::join(unset, ", "), *unset.begin()));
  }
  return kExitDone;
}

}  // namespace

Command journal_command() {
  return {.name = "journal",
          .summary = "Print a month's invoices as debits and credits, for the finance system",
          .details =
              "Each entry is two rows, a debit and an equal credit, for one invoice, cost "
              "centre and item. Tax has entries of its own. `jobmeter site set "
              "--account-code` sets the accounts' codes.",
          .options = {db_option(),
                      {"month", "YYYY-MM", "the month of the invoices"},
                      {"format", "FORMAT", "csv (the default), table or json"}},
          .run = run_journal};
}

}  // namespace jobmeter
