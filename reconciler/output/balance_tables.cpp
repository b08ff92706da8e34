#include "reconciler/output/balance_tables.h"

#include <fmt/format.h>

#include <ostream>

#include "parsers/text.h"
#include "reconciler/output/billing_cells.h"

namespace jobmeter {
namespace {

Cell limit_cell(std::optional<Cost> amount, int decimals) {
  return amount ? amount_cell(amount, decimals) : Cell().shown_as("unlimited");
}

}  // namespace

void write_balances(std::ostream& out, Format format, const std::vector<Balance>& balances,
                    const Currency& currency) {
  Listing listing(out, format,
                  {"payer",
                   "unit",
                   "granted",
                   "used",
                   {"remaining", ""},
                   "reserved",
                   "overdraft",
                   "available",
                   "limits",
                   "expires",
                   "runs_out",
                   "managers"});
  for (const Balance& balance : balances) {
    const int decimals = decimals_shown(balance.unit, currency);
    listing.add({balance.payer, balance.unit, amount_cell(balance.granted, decimals),
                 amount_cell(balance.used, decimals), amount_cell(balance.remaining(), decimals),
                 amount_cell(balance.reserved, decimals), limit_cell(balance.overdraft, decimals),
                 limit_cell(balance.available(), decimals), yes_no_cell(balance.limits),
                 text_cell(balance.until), text_cell(balance.runs_out),
                 text_cell(fmt::to_string(fmt::join(balance.managers, ",")))});
  }
  listing.finish();
}

void write_quote(std::ostream& out, Format format, const Quote& quote, const Currency& currency) {
  Listing listing(out, format,
                  {"payer",
                   "unit",
                   "quantity",
                   "available",
                   {"cost", "cost " + currency.code},
                   {"currency", ""},
                   {"rate_id", "rate"},
                   "formula"});
  for (const QuotedUnit& one : quote.units) {
    const int decimals = decimals_shown(one.unit, currency);
    const Balance* balance = quote.balance_in(one.unit);
    listing.add({quote.payer, one.unit, amount_cell(one.quantity, decimals),
                 balance != nullptr ? limit_cell(balance->available(), decimals) : Cell(),
                 amount_cell(one.cost, currency.decimals), currency.code, quote.rate_id,
                 fmt::to_string(fmt::join(one.workings, "; "))});
  }
  listing.finish();
}

void write_refusals(std::ostream& out, const std::vector<Refusal>& refusals, std::int64_t expires) {
  out << "expires\t" << expires << "\t\n";
  for (const Refusal& refusal : refusals) {
    out << name_of(refusal.whose) << '\t' << printable(refusal.name) << '\t'
        << printable(refusal.sentence) << '\t';
    for (const std::string& kind : refusal.kinds_of_job) out << printable(kind) << '\t';
    out << '\n';
  }
}

}  // namespace jobmeter
