#pragma once

// What a limit leaves.

#include <string>
#include <vector>

#include "reconciler/billing/accounts.h"

namespace jobmeter {

// The first month whose use bears on it: by the limit's period, or by its pace.
std::string first_month_under(const Limit& limit, const std::string& today, const SiteTerms& site);

// `use` is from that month on. For a limit on a user, it and `reservations` are that user's own.
// Payers that were not under the limit on a day are passed over.
Balance balance_under(const Limit& limit, std::vector<DayUse> use,
                      const std::vector<ReservedCharge>& reservations, const std::string& today,
                      const Policy& policy);

}  // namespace jobmeter
