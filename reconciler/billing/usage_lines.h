#pragma once

// The lines for one payer's use in a month. This is the one place where a bill is rounded.

#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"

namespace jobmeter {

std::vector<InvoiceLine> usage_lines(const std::string& month, const std::vector<Charge>& charges,
                                     const Settlement& settlement, const Policy& policy);

// What prices add to a bill, less what prepayments take off. Grants and prices can move this while
// no run changes, so invoices store it, to tell when a closed month must be checked again.
std::int64_t settled_minor(const Settlement& settlement, const Policy& policy);

std::int64_t total_of(const std::vector<InvoiceLine>& lines);

// What a line with a price must come to.
std::int64_t quantity_times_price(const InvoiceLine& line, const Policy& policy);

}  // namespace jobmeter
