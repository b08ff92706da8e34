#include "reconciler/store/invoices.h"

#include <stdexcept>

#include "reconciler/model/names.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/sqlite/exact_columns.h"

namespace jobmeter {

namespace {

std::vector<InvoiceLine> read_lines(Query& query) {
  std::vector<InvoiceLine> lines;
  for (std::string_view kind, measure, price; query.next(kind, measure, price);) {
    InvoiceLine& line = lines.emplace_back();
    line.kind = value_named<LineKind>(kind);
    if (!measure.empty()) line.measure = value_named<Measure>(measure);
    line.price = parse_price(price);
    query.read(line.for_month, line.topic, line.description, line.rate_id, line.runs, line.count,
               line.amount_minor, line.unit, line.price_id, line.waiver_id, line.cause,
               line.settled_minor, line.item, line.read_days, line.carried_days);
    if (const auto parts = read_exact(query)) line.quantity = Cost{*parts};
  }
  return lines;
}

void write_lines(Query& insert, const Invoice& invoice) {
  int number = 0;
  for (const InvoiceLine& line : invoice.lines) {
    insert.with(invoice.month, invoice.payer, ++number, name_of(line.kind), line.for_month,
                line.topic, line.description, line.rate_id, line.runs,
                line.measure ? std::optional(kMeasureNames[*line.measure]) : std::nullopt,
                line.count, line.price ? std::optional(format_price(*line.price)) : std::nullopt,
                line.amount_minor, line.unit);
    bind_exact(insert, line.quantity ? std::optional(line.quantity->parts) : std::nullopt);
    insert
        .also(line.price_id, line.waiver_id, line.cause, line.settled_minor, line.item,
              line.read_days, line.carried_days)
        .run();
  }
}

}  // namespace

void for_each_stored_invoice(const Database& database, const std::string& month,
                             const std::optional<std::string>& payer, const InvoiceVisitor& visit) {
  Query heads(database, R"(
      SELECT payer, total_minor, runs_partly_unpriced, issuer, address, cost_centres, tax_name,
             tax_percent, tax_minor, order_number, billing_email, terms, due_days,
             (SELECT number FROM invoice_number WHERE month = i.month AND payer = i.payer AND NOT void),
             (SELECT ifnull(reference, number) FROM invoice_number
              WHERE month = i.month AND payer = i.payer AND NOT void)
      FROM invoice AS i WHERE month = ? AND payer = ifnull(?, payer) ORDER BY payer)");
  Query lines(database, R"(
      SELECT kind, item, price, for_month, topic, description, rate_id, runs, count, amount_minor,
             unit, price_id, waiver_id, cause, settled_minor, named_item, read_days, carried_days,
             quantity_parts
      FROM invoice_line WHERE month = ? AND payer = ? ORDER BY line)");
  heads.with(month, payer);
  while (heads.next()) {
    Invoice invoice{.month = month};
    std::string_view tax;
    heads.read(invoice.payer, invoice.total_minor, invoice.runs_partly_unpriced, invoice.issuer,
               invoice.address, invoice.cost_centres, invoice.tax_name, tax, invoice.tax_minor,
               invoice.order_number, invoice.billing_email, invoice.payment_terms, invoice.due_days,
               invoice.number, invoice.reference);
    invoice.tax = parse_percent(tax);
    invoice.lines = read_lines(lines.with(month, invoice.payer));
    visit(invoice);
  }
}

std::vector<Invoice> read_invoices(const Database& database, const std::string& month,
                                   const std::optional<std::string>& payer) {
  std::vector<Invoice> invoices;
  for_each_stored_invoice(database, month, payer,
                          [&](Invoice& invoice) { invoices.push_back(std::move(invoice)); });
  return invoices;
}

void replace_invoices(Database& database, const std::string& month,
                      const std::vector<Invoice>& invoices) {
  if (month <= closed_through(database)) throw std::logic_error(month + " is closed");
  Query(database, "DELETE FROM invoice WHERE month = ?").with(month).run();
  Query(database, "DELETE FROM invoice_line WHERE month = ?").with(month).run();
  Query add_head(database, "INSERT INTO invoice VALUES " + rows_of_parameters(1, 14));
  Query add_line(database, "INSERT INTO invoice_line VALUES " + rows_of_parameters(1, 22));
  for (const Invoice& invoice : invoices) {
    add_head
        .with(month, invoice.payer, invoice.total_minor, invoice.runs_partly_unpriced,
              invoice.issuer, invoice.address, invoice.cost_centres, invoice.tax_name,
              invoice.tax ? std::optional(format_percent(*invoice.tax)) : std::nullopt,
              invoice.tax_minor, invoice.order_number, invoice.billing_email, invoice.payment_terms,
              invoice.due_days)
        .run();
    write_lines(add_line, invoice);
  }
}

void freeze_grants_left(Database& database, const std::string& month,
                        const InvoiceAnnexes& annexes) {
  Query(database, "DELETE FROM invoice_grant WHERE month = ?").run_with(month);
  Query insert(database, "INSERT INTO invoice_grant VALUES " + rows_of_parameters(1, 7));
  for (const auto& [payer, annex] : annexes) {
    for (const GrantRest& rest : annex.grants) {
      bind_exact(insert.with(month, payer, rest.grant_id, rest.from, rest.until, rest.unit),
                 rest.remaining.parts);
      insert.run();
    }
  }
}

InvoiceAnnexes frozen_grants_left(const Database& database, const std::string& month,
                                  const std::optional<std::string>& payer) {
  Query query(database, R"(
      SELECT payer, grant_id, from_date, to_date, unit, remaining_parts FROM invoice_grant
      WHERE month = ? AND payer = ifnull(?, payer))");
  query.with(month, payer);
  InvoiceAnnexes annexes;
  GrantRest rest;
  for (std::string name; query.next(name, rest.grant_id, rest.from, rest.until, rest.unit);) {
    rest.remaining = {read_exact(query).value()};
    annexes[name].grants.push_back(rest);
  }
  return annexes;
}

std::vector<std::string> invoiced_months(const Database& database) {
  std::vector<std::string> months;
  Query next_month(database, "SELECT month FROM invoice WHERE month > ? ORDER BY month LIMIT 1");
  std::optional<std::string> month = "";
  while ((month = next_month.with(*month).single<std::string>())) months.push_back(*month);
  return months;
}

// Month by month, as that is how the table is sorted.
bool has_invoice_to(const Database& database, const std::string& payer,
                    std::string_view last_month) {
  Query next_month(database, "SELECT min(month) FROM main.invoice WHERE month > ?");
  Query invoice(database, "SELECT 1 FROM main.invoice WHERE month = ? AND payer = ?");
  std::optional<std::string> month = "";
  while ((month = next_month.with(*month).single<std::string>()) && *month <= last_month) {
    if (invoice.with(*month, payer).single<int>()) return true;
  }
  return false;
}

PayerNames invoiced_payers(const Database& database) {
  PayerNames payers;
  Query query(database, "SELECT DISTINCT payer FROM invoice");
  for (std::string payer; query.next(payer);) payers.insert(payer);
  return payers;
}

std::map<std::string, Billed> billed_for(const Database& database, const std::string& month) {
  Query query(database, R"(
      SELECT payer, sum(CASE WHEN kind IN ('usage', 'prepaid', 'adjustment') THEN amount_minor END),
             -sum(CASE WHEN kind = 'waived_adjustment' THEN amount_minor END), sum(settled_minor)
      FROM (SELECT * FROM invoice_line WHERE month = ?1 AND for_month = ?1
            UNION ALL
            SELECT * FROM invoice_line WHERE for_month = ?1 AND for_month <> month AND month <= ?2)
      GROUP BY payer)");
  query.with(month, closed_through(database));
  std::map<std::string, Billed> by_payer;
  Billed billed;
  for (std::string payer;
       query.next(payer, billed.amount_minor, billed.waived_minor, billed.settled_minor);) {
    by_payer[payer] = billed;
  }
  return by_payer;
}

std::map<std::pair<std::string, std::string>, std::int64_t> amounts_by_month_of_use(
    const Database& database, const std::string& first_month) {
  std::map<std::pair<std::string, std::string>, std::int64_t> amounts;
  Query query(database, R"(
      SELECT for_month, payer, amount_minor FROM invoice_line
      WHERE month >= ?1 AND +for_month >= ?1 AND amount_minor)");
  query.with(first_month);
  std::pair<std::string, std::string> key;
  for (std::int64_t minor = 0; query.next(key.first, key.second, minor);) {
    amounts[key] = checked_sum(amounts[key], minor);
  }
  return amounts;
}

}  // namespace jobmeter
