#pragma once

// Each payer's use by day.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/ledger.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// `sums` are the charges of all runs that ended on that day. Its items are added as they are
// stored.
void replace_day_use(Database& database, const std::string& date, const std::vector<Charge>& sums,
                     const Policy& policy);

// From `first_month` on, in the order of DayUse::key(). In the service too, it is not filtered by
// caller: a balance rests on the use of all who share its grants.
std::vector<DayUse> use_of_payers(const Database& database, const PayerNames& payers,
                                  const std::string& first_month = "");
std::vector<std::string> payers_with_use(const Database& database,
                                         const std::string& first_month = "");
// Of one payer, or of all. Empty if there is none.
std::string last_day_of_use(const Database& database,
                            const std::optional<std::string>& payer = std::nullopt);
void for_each_day_use(const Database& database, const std::string& first_month,
                      const std::function<void(const DayUse&)>& visit);

}  // namespace jobmeter
