#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reconciler/billing/invoice.h"
#include "reconciler/billing/invoice_annex.h"
#include "reconciler/store/database.h"

namespace jobmeter {

using InvoiceVisitor = std::function<void(Invoice&)>;

// In the order of their payers.
void for_each_stored_invoice(const Database& database, const std::string& month,
                             const std::optional<std::string>& payer, const InvoiceVisitor& visit);
std::vector<Invoice> read_invoices(const Database& database, const std::string& month,
                                   const std::optional<std::string>& payer = std::nullopt);

// Throws if the month is closed.
void replace_invoices(Database& database, const std::string& month,
                      const std::vector<Invoice>& invoices);

// What a closed month's invoices say is left of the grants. They have no members.
void freeze_grants_left(Database& database, const std::string& month,
                        const InvoiceAnnexes& annexes);
InvoiceAnnexes frozen_grants_left(const Database& database, const std::string& month,
                                  const std::optional<std::string>& payer);

// The months that have invoices, in order.
std::vector<std::string> invoiced_months(const Database& database);

// In the service too, it is not filtered by caller.
bool has_invoice_to(const Database& database, const std::string& payer,
                    std::string_view last_month = kLastDate);
PayerNames invoiced_payers(const Database& database);

// What the closed invoices bill for one month.
struct Billed {
  std::int64_t amount_minor = 0;  // Usage, prepayments and adjustments.
  std::int64_t waived_minor = 0;
  std::int64_t settled_minor = 0;
};

// By payer.
std::map<std::string, Billed> billed_for(const Database& database, const std::string& month);

// All that is invoiced for each payer and month from `first_month` on, with the adjustments on
// later invoices.
std::map<std::pair<std::string, std::string>, std::int64_t> amounts_by_month_of_use(
    const Database& database, const std::string& first_month = "");

}  // namespace jobmeter
