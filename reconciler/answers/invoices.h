#pragma once

// Invoices and statements, ready to be shown.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/billing/invoice.h"
#include "reconciler/store/billable_runs.h"
#include "reconciler/store/invoices.h"

namespace jobmeter {

struct MonthInvoices {
  std::string month;
  std::optional<std::string> payer;  // Set if the invoices are only this payer's.
  std::optional<Signature> closed;
  std::vector<Invoice> invoices;  // In the order of their payers.
  Caveats caveats;
};

// Nothing while the month is open.
std::optional<Signature> closing_of(const std::string& month, const Policy& policy);

// Leaves `invoices` empty, for a caller who streams them with for_each_stored_invoice().
MonthInvoices month_without_invoices(const Database& database, const Policy& policy,
                                     const std::string& month);

MonthInvoices invoices_of(const Database& database, const Policy& policy, const std::string& month,
                          const std::optional<std::string>& payer);

// It reads every run of the month.
InvoiceAnnexes annexes_of(const Database& database, const Policy& policy,
                          const MonthInvoices& month);

// Visits the runs behind the invoices, in the invoices' order, each with its charges worked out.
void for_each_run_behind(const Database& database, const Policy& policy, const MonthInvoices& month,
                         const std::function<void(const InvoicedRun&)>& visit);

// The invoices of a payer and of those below it, or of all payers, over several months.
struct Statement {
  std::optional<std::string> payer;
  std::string from_month;
  std::string to_month;
  std::string last_closed;
  std::string address;
  std::vector<Invoice> invoices;  // By month, then payer. They lack their lines.
  std::int64_t total_minor = 0;
  std::int64_t tax_minor = 0;
  Caveats caveats;
};

Statement statement_of(const Database& database, const Policy& policy,
                       const std::optional<std::string>& payer, const std::string& from_month,
                       const std::string& to_month);

// What one run is charged today.
struct RunCharge {
  Charge charge;
  std::vector<std::string> workings;
};
}  // namespace jobmeter
