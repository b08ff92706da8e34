#pragma once

// Why a closed month is adjusted, in the words of an invoice line's `cause`.

#include <optional>
#include <string_view>

#include "reconciler/billing/invoice.h"

namespace jobmeter {

// For a run that stood billed as `before` and is now charged `after`. One of them may be absent.
const char* cause_of_change(std::string_view run_key, const std::optional<Charge>& before,
                            const std::optional<Charge>& after, const Policy& policy);

// Books what prices and prepayments add to the account's bill between two settlements. It goes to
// `cause`, if that has changed runs of the account, and else to `grant` or `price`.
void blame_settlement(ClosedAccount& account, const Settlement& before, const Settlement& after,
                      const std::string& cause, const Policy& policy);

// The same for what is left when the account's closed `lines` are set against `baseline`: how it
// should have been billed with the runs, grants and prices of that time. That differs only if, say,
// a payer has since been moved below another.
void blame_baseline(ClosedAccount& account, const std::vector<InvoiceLine>& lines,
                    const Settlement& baseline, const Policy& policy);

}  // namespace jobmeter
