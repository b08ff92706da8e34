#pragma once

#include <functional>
#include <iosfwd>
#include <string_view>

#include "reconciler/output/html.h"
#include "reconciler/output/invoice_tables.h"

namespace jobmeter {

// "Invoice HPC-0042", once it has a number.
std::string invoice_title(const Invoice& invoice);

// Without its runs.
Html html_invoice(const Invoice& invoice, const InvoiceSetting& setting);

// Visits the runs behind some invoices, in the order of their payers.
using InvoicedRuns = std::function<void(const std::function<void(const InvoicedRun&)>&)>;

// `format` is table, csv, json or html.
void write_invoices(std::ostream& out, std::string_view format, const InvoiceSetting& setting,
                    const std::vector<Invoice>& invoices, const InvoicedRuns& for_each_run);

// Visits invoices, in the order of their payers.
using Invoices = std::function<void(const std::function<void(const Invoice&)>&)>;

// A row for each invoice.
void write_invoice_summary(std::ostream& out, Format format, const InvoiceSetting& setting,
                           const Invoices& for_each);

// A row for each invoice and cost centre. A payer without any has one row for all.
void write_cost_centres(std::ostream& out, Format format, const InvoiceSetting& setting,
                        const Invoices& for_each);

}  // namespace jobmeter
