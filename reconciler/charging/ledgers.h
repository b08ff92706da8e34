#pragma once

// Runs ledgers on the stored use: draws on grants, and prices the rest.

#include <functional>
#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"
#include "reconciler/billing/invoice_annex.h"
#include "reconciler/billing/ledger.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// The ledger of a whole family, ready to run. It begins no later than `first_month`, or at the very
// start if that is empty.
Ledger open_ledger(const Database& database, const Policy& policy, const PayerNames& family,
                   const std::string& first_month, const std::string& last_date);

// The families of `payers`, each once.
std::vector<PayerNames> families_of(const PayerNames& payers, const Policy& policy);

// For each of the month's invoices, what is left of the grants at its end. They have no members.
InvoiceAnnexes work_out_grants_left(const Database& database, const Policy& policy,
                                    const std::string& month, const std::vector<Invoice>& invoices);

// Settles all use that a grant or a price affects, from the very start and from nothing that an
// earlier settlement stored. Calls `visit` with each family's ledger.
Settlements settle(const Database& database, const Policy& policy,
                   const std::function<void(const Ledger&)>& visit = nullptr);

// Settles again after use has changed in `first_month` or later, and stores what grants have left.
// After a change of grants, prices or payers' parents, `first_month` must be empty. The result has
// at least the months from `first_month` on.
Settlements settle_and_store(Database& database, const Policy& policy,
                             const std::string& first_month);

}  // namespace jobmeter
