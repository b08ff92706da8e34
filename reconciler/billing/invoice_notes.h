#pragma once

// The lines of an invoice that carry no amount.

#include <string>
#include <vector>

#include "reconciler/billing/invoice.h"

namespace jobmeter {

// How much of the billed runs' CPU time, and of priced energy, was measured, logged or estimated.
std::vector<InvoiceLine> evidence_lines(const std::string& month,
                                        const std::vector<Charge>& charges, const Policy& policy);

// What was not billed and why, and remarks on what was.
std::vector<InvoiceLine> left_out_lines(const std::string& month,
                                        const std::vector<Charge>& charges, const Policy& policy);

}  // namespace jobmeter
