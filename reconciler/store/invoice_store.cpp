#include "reconciler/store/invoice_store.h"

#include <stdexcept>

#include "reconciler/model/names.h"
#include "reconciler/store/policy_store.h"
#include "reconciler/store/query.h"

namespace jobmeter {

std::vector<Invoice> read_invoices(const Database& database, const std::string& month) {
  std::vector<Invoice> invoices;
  Query totals(database,
               "SELECT payer, total_minor, runs_partly_unpriced FROM invoice WHERE month = ? ORDER "
               "BY payer");
  Query lines(database, R"(
      SELECT kind, item, price, for_month, topic, description, rate_id, runs, count, amount_minor
      FROM invoice_line WHERE month = ? AND payer = ? ORDER BY line)");
  totals.with(month);
  while (totals.next()) {
    Invoice& invoice = invoices.emplace_back(Invoice{.month = month});
    totals.read(invoice.payer, invoice.total_minor, invoice.runs_partly_unpriced);
    lines.with(month, invoice.payer);
    for (std::string_view kind, item, price; lines.next(kind, item, price);) {
      InvoiceLine& line = invoice.lines.emplace_back();
      line.kind = value_named<LineKind>(kind);
      if (!item.empty()) line.item = value_named<Item>(item);
      line.price = parse_price(price);
      lines.read(line.for_month, line.topic, line.description, line.rate_id, line.runs, line.count,
                 line.amount_minor);
    }
  }
  return invoices;
}

void replace_invoices(Database& database, const std::string& month,
                      const std::vector<Invoice>& invoices) {
  if (month <= closed_through(database)) throw std::logic_error(month + " is closed");
  Query(database, "DELETE FROM invoice WHERE month = ?").with(month).run();
  Query(database, "DELETE FROM invoice_line WHERE month = ?").with(month).run();
  Query add_total(database, "INSERT INTO invoice VALUES (?, ?, ?, ?)");
  Query add_line(database,
                 "INSERT INTO invoice_line VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Invoice& invoice : invoices) {
    add_total.with(month, invoice.payer, invoice.total_minor, invoice.runs_partly_unpriced).run();
    int number = 0;
    for (const InvoiceLine& line : invoice.lines) {
      add_line
          .with(month, invoice.payer, ++number, name_of(line.kind), line.for_month, line.topic,
                line.description, line.rate_id, line.runs,
                line.item ? std::optional(kItemNames[*line.item]) : std::nullopt, line.count,
                line.price ? std::optional(format_price(*line.price)) : std::nullopt,
                line.amount_minor)
          .run();
    }
  }
}

std::vector<std::string> invoiced_months(const Database& database) {
  std::vector<std::string> months;
  Query query(database, "SELECT DISTINCT month FROM invoice ORDER BY month");
  for (std::string month; query.next(month);) months.push_back(month);
  return months;
}

bool has_invoice_to(const Database& database, const std::string& payer) {
  return Query(database, "SELECT 1 FROM invoice WHERE payer = ?").with(payer).next();
}

std::map<std::string, Billed> billed_for(const Database& database, const std::string& month) {
  Query query(database, R"(
      SELECT payer, sum(CASE WHEN kind IN ('usage', 'adjustment') THEN amount_minor END),
             -sum(CASE WHEN kind = 'waived_adjustment' THEN amount_minor END)
      FROM (SELECT * FROM invoice_line WHERE month = ?1 AND for_month = ?1
            UNION ALL
            SELECT * FROM invoice_line WHERE for_month = ?1 AND for_month <> month AND month <= ?2)
      GROUP BY payer)");
  query.with(month, closed_through(database));
  std::map<std::string, Billed> by_payer;
  Billed billed;
  for (std::string payer; query.next(payer, billed.amount_minor, billed.waived_minor);) {
    by_payer[payer] = billed;
  }
  return by_payer;
}

std::map<std::pair<std::string, std::string>, std::int64_t> amounts_by_month_of_use(
    const Database& database) {
  std::map<std::pair<std::string, std::string>, std::int64_t> amounts;
  Query query(database,
              "SELECT for_month, payer, amount_minor FROM invoice_line WHERE amount_minor");
  std::pair<std::string, std::string> key;
  for (std::int64_t minor = 0; query.next(key.first, key.second, minor);) {
    amounts[key] = checked_sum(amounts[key], minor);
  }
  return amounts;
}

}  // namespace jobmeter
