#pragma once

// Settles the stored use: draws on grants, prices the rest, and makes the invoices.

#include <functional>
#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Settles all use of the payers that a grant or a price affects, and calls `visit` with each
// payer's ledger.
Settlements settle(const Database& database, const Policy& policy,
                   const std::function<void(const Ledger&)>& visit = nullptr);

// The closed months' accounts that have changed since they were billed, or have a waiver.
std::vector<ClosedAccount> closed_accounts(const Database& database, const Settlements& settlements,
                                           const Policy& policy);

// An open month's invoices, given the sums of its charges.
std::vector<Invoice> invoices_from(const Database& database, const std::string& month,
                                   std::vector<Charge> sums, const Settlements& settlements,
                                   const Policy& policy);

}  // namespace jobmeter
