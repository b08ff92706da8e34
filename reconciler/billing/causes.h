#pragma once

// Why a closed month is adjusted, in the words of an invoice line's `cause`.

#include <optional>
#include <string_view>

#include "reconciler/billing/invoice.h"

namespace jobmeter {

// For a run that stood billed as `before` and is now charged `after`. One of them may be absent.
const char* cause_of_change(std::string_view run_key, const std::optional<Charge>& before,
                            const std::optional<Charge>& after, const Policy& policy);

// Adds `grant` or `price`, by how the account's settlement differs from its closed invoice's lines.
void add_causes_of_settlement(ClosedAccount& account, const std::vector<InvoiceLine>& closed,
                              const Policy& policy);

}  // namespace jobmeter
