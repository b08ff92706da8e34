#pragma once

// Invoices as rows of cells, which every format is written from.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"
#include "reconciler/billing/invoice_annex.h"
#include "reconciler/output/listing.h"

namespace jobmeter {

// What a month's invoices have in common.
struct InvoiceSetting {
  const Policy& policy;
  const Calendar& calendar;
  std::string month;
  std::optional<Signature> closed;
  bool with_runs = false;
  bool adds_up = false;    // In CSV, the runs are followed by rows for the rest of the total.
  InvoiceAnnexes annexes;  // Only text and HTML show them.

  // "Issued on 2026-02-03", or that it may still change.
  std::string state() const;
  // Empty unless the month is closed, the site has terms, and there is something to pay.
  std::string due_date(const Invoice& invoice) const;
};

// A table shows it with the site's prefix.
Cell number_cell(const Invoice& invoice);

// For programs.
std::vector<Column> invoice_columns();
std::vector<Cell> invoice_cells(const Invoice& invoice, const InvoiceSetting& setting);
// The first kOlderLineColumns come before the invoice's own in CSV, and the rest after them.
inline constexpr std::ptrdiff_t kOlderLineColumns = 11;
std::vector<Column> invoice_line_columns();
std::vector<Cell> invoice_line_cells(const Invoice& invoice, std::size_t index,
                                     const InvoiceSetting& setting);

// These two come last of all, in CSV too.
std::vector<Column> line_day_columns();
std::vector<Cell> line_day_cells(const InvoiceLine& line);

// For programs and for people.
std::vector<Column> cost_centre_columns();
std::vector<std::vector<Cell>> cost_centre_rows(const Invoice& invoice, const Currency& currency);
std::vector<Column> invoiced_run_columns();
std::vector<Cell> invoiced_run_cells(const InvoicedRun& run, const Invoice& invoice,
                                     const InvoiceSetting& setting);

// A run's charge in money before grants, which is negative if it is reversed.
std::optional<Cost> value_of(const InvoicedRun& run, const Policy& policy);

// For people: the charges with their total, and then the notes.
struct InvoiceSection {
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::string style = "notes";  // In HTML.
};
std::vector<InvoiceSection> invoice_sections(const Invoice& invoice, const InvoiceSetting& setting);

}  // namespace jobmeter
