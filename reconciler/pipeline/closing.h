#pragma once

#include <string>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Reasons to wait before closing `month` and the open months before it, a sentence each.
std::vector<std::string> closing_warnings(const Database& database, const std::string& month,
                                          std::int64_t now);

// Freezes the invoices and estimates of an open month and of all before it.
void close_through(Database& database, const std::string& month, const Signature& signature);

}  // namespace jobmeter
