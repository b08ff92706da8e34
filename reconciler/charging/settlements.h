#pragma once

// Makes open invoices from the settled use, with the adjustments for closed months.

#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Of the closed months from `first_month` on, the accounts that have changed since they were
// billed, or have a waiver.
std::vector<ClosedAccount> closed_accounts(const Database& database, const Settlements& settlements,
                                           const Policy& policy,
                                           const std::string& first_month = "");

// An open month's invoices, given the sums of its runs and items. The adjustments for months before
// `first_changed_month` are taken as they are stored, and `settlements` need not have those months.
std::vector<Invoice> invoices_from(const Database& database, const std::string& month,
                                   std::vector<Charge> sums, std::vector<ItemCharge> items,
                                   const Settlements& settlements, const Policy& policy,
                                   const std::string& first_changed_month = "");

}  // namespace jobmeter
