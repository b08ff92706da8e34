#pragma once

#include <string>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Numbers and freezes the invoices and estimates of an open month and of all before it.
void close_through(Database& database, const std::string& month, const Signature& signature);

// Opens `month` and the closed months after it again. Throws if one of those months had already
// ended when it was closed. Their figures and prices are left pending. Returns the invoice numbers
// that are now void.
std::vector<std::string> reopen_from(Database& database, const std::string& month,
                                     const std::string& reason, const Signature& signature);

// Throws if runs of a closed month would join the bill, or leave it, were billing to start on
// `date`. An empty date stands for the very start.
void check_billing_start(const Database& database, const std::string& date);

}  // namespace jobmeter
