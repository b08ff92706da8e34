#pragma once

// How a closed day of an item differs from what was billed for it.

#include <map>
#include <span>
#include <string>

#include "reconciler/billing/invoice.h"

namespace jobmeter {

// Both lists are of one item and day.
bool items_bill_alike(std::span<const ItemCharge> billed, std::span<const ItemCharge> now,
                      const Policy& policy);

// Books the difference on each payer's account for that month, by its cause.
void add_item_changes(ClosedAccounts& accounts, std::span<const ItemCharge> billed,
                      std::span<const ItemCharge> now, const Policy& policy);

}  // namespace jobmeter
