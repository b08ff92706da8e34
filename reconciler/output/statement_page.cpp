#include "reconciler/output/statement_page.h"

#include <fmt/format.h>

#include <ostream>

#include "parsers/text.h"
#include "reconciler/output/billing_cells.h"
#include "reconciler/output/html.h"
#include "reconciler/output/letterhead.h"

namespace jobmeter {
namespace {

using Rows = std::vector<std::vector<Cell>>;

std::vector<Column> statement_columns() {
  return {{"month", "Month"}, {"payer", "Payer"}, {"number", "Invoice"}, {"status", "Status"},
          {"total", "Total"}, {"tax", "Tax"},     {"due", "Due"},        {"currency", ""}};
}

std::vector<Cell> with_sums(std::vector<Cell> row, std::int64_t total_minor, std::int64_t tax_minor,
                            const Currency& currency) {
  row.insert(row.end(), {money_cell(total_minor, currency), money_cell(tax_minor, currency),
                         money_cell(checked_sum(total_minor, tax_minor), currency), currency.code});
  return row;
}

Rows statement_rows(const Statement& statement, const Currency& currency) {
  Rows rows;
  for (const Invoice& invoice : statement.invoices) {
    // A number is a name, and so takes no thousands separator.
    const Cell number =
        invoice.number ? Cell(*invoice.number).shown_as("No. " + invoice.reference) : Cell();
    rows.push_back(with_sums({invoice.month, invoice.payer, number,
                              invoice.month <= statement.last_closed ? "closed" : "open"},
                             invoice.total_minor, invoice.tax_minor, currency));
  }
  return rows;
}

void write_json_statement(std::ostream& out, const Statement& statement, const Rows& rows,
                          const Currency& currency) {
  std::vector<std::string> invoices;
  invoices.reserve(rows.size());
  for (const auto& row : rows) invoices.push_back(to_json_object(statement_columns(), row));
  std::vector<Cell> cells = with_sums({statement.payer, statement.from_month, statement.to_month},
                                      statement.total_minor, statement.tax_minor, currency);
  cells.push_back(Cell::json(fmt::format("[\n  {}]", fmt::join(invoices, ",\n  "))));
  Listing listing(out, Format::kJson,
                  {"payer", "from", "to", "total", "tax", "due", "currency", "invoices"});
  listing.add(cells);
  listing.finish();
}

}  // namespace

ReportTable statement_table(const Statement& statement, const Currency& currency) {
  return {statement_columns(), statement_rows(statement, currency),
          with_sums({"Total", "", "", ""}, statement.total_minor, statement.tax_minor, currency)};
}

void write_statement(std::ostream& out, std::string_view format, const Statement& statement,
                     const Policy& policy) {
  const Currency& currency = policy.currency;
  const ReportTable table = statement_table(statement, currency);
  if (format == "json") return write_json_statement(out, statement, table.rows, currency);
  const Letterhead head{
      .kicker = fmt::format("Statement for {} to {}", statement.from_month, statement.to_month),
      .name = statement.payer.value_or("All payers"),
      .note =
          fmt::format("Amounts in {}. This lists invoices, and is not one itself.", currency.code),
      .sum_label = "In all",
      .sum_minor = checked_sum(statement.total_minor, statement.tax_minor),
      .issuer = policy.site.issuer,
      .address = statement.address};
  if (format == "html") {
    out << html_page_start(head.kicker) << html_letterhead(head, currency)
        << html("<h2>Invoices</h2>\n")
        << html_table(table.columns, table.rows_and_total(), "totalled") << html_page_end();
    return;
  }
  if (format == "table") {
    out << printable(fmt::format("== {}: {} ==", head.kicker, head.name)) << '\n'
        << head.note << '\n'
        << parties_text(head.issuer, head.address) << '\n';
  }
  table.write(out, format == "csv" ? Format::kCsv : Format::kTable);
}

}  // namespace jobmeter
