#pragma once

// Keeps the stored charges, sums and open invoices in step with the runs, rates, rules and
// decisions.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Prices the days that are marked as pending, and remakes the invoices that they affect. Warns if a
// closed month's charges change. After an upgrade, such changes are held back.
void refresh_prices(Database& database);

// The month of the first day that is marked as pending. If there is none, it is after all months.
std::string first_pending_month(const Database& database);

// Which invoices a change of policy may affect.
enum class Reach : std::uint8_t { kAllOpenInvoices, kThoseOfItsRuns };

// As refresh_prices(), after a change of policy that may also affect any run that ended, and any
// item that was used, at `since` or later.
void reprice(Database& database, std::optional<std::int64_t> since,
             Reach reach = Reach::kAllOpenInvoices);

}  // namespace jobmeter
