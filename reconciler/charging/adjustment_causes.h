#pragma once

#include <vector>

#include "reconciler/billing/invoice.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Splits by cause what prices and prepayments add to closed months' bills. It starts from the runs,
// grants and prices of the last closing. It then takes in the changed runs, a cause at a time, then
// the grants as they are now, and then the prices. So a waiver is worth what it would have been
// without a grant that was made beside it.
//
// `changed` has the changed runs and items of all closed months, since one month's bear on the
// next.
void split_by_cause(std::vector<ClosedAccount>& accounts, const ClosedAccounts& changed,
                    const Database& database, const Policy& policy);

}  // namespace jobmeter
