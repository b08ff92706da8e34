#pragma once

// Keeps the stored charges and open invoices in step with the runs, rates, rules and decisions.

#include <cstdint>
#include <optional>

#include "reconciler/store/database.h"

namespace jobmeter {

// Prices the days that are marked as pending, and makes the invoices that they bear on anew.
void refresh_prices(Database& database);

// The same after a change of policy, which may bear on any run that ended at `since` or later, and
// on any open invoice.
void reprice(Database& database, std::optional<std::int64_t> since);

}  // namespace jobmeter
