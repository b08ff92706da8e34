#pragma once

#include <string>
#include <vector>

#include "reconciler/billing/decision.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Reasons to wait before closing, a sentence each.
struct ClosingWarnings {
  std::vector<std::string> missing_input;  // Closing would leave runs out.
  std::vector<std::string> others;

  bool empty() const { return missing_input.empty() && others.empty(); }
};

// For `month` and the open months before it.
ClosingWarnings closing_warnings(const Database& database, const std::string& month,
                                 std::int64_t now);

// Numbers and freezes the invoices and estimates of an open month and of all before it.
void close_through(Database& database, const std::string& month, const Signature& signature);

// Opens `month` and the closed months after it again. Throws if one of them had ended when it was
// closed. Their figures and prices are left pending. Returns the invoice numbers that are now void.
std::vector<std::string> reopen_from(Database& database, const std::string& month,
                                     const std::string& reason, const Signature& signature);

}  // namespace jobmeter
