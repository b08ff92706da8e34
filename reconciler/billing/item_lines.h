#pragma once

// The lines of an invoice that say what lies behind its items. They carry no amount.

#include <span>
#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"

namespace jobmeter {

// For each of one payer's items, its mean size and days, its quantity or its core hours.
std::vector<InvoiceLine> item_lines(const std::string& month, std::span<const ItemCharge> charges,
                                    const Policy& policy);

// What was not billed, and why.
std::vector<InvoiceLine> left_out_item_lines(const std::string& month,
                                             std::span<const ItemCharge> charges,
                                             const Policy& policy);

}  // namespace jobmeter
