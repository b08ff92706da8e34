#pragma once

// The sums by day list their runs. That finds a caller's runs without an index on `run`, which
// would slow every reconcile. It only says where to look: the scope decides what is seen.

#include <cstdint>
#include <string>
#include <string_view>

#include "reconciler/billing/caller_scope.h"
#include "reconciler/store/database.h"

namespace jobmeter {

PayerNames payers_billed_for(const Database& database, const std::string& user);
// It is not filtered by caller.
PayerNames payers_of_runs_and_invoices(const Database& database);

// A subquery of `listed_day` and `listed_id` or, with `by_key`, `listed_key`: the caller's runs on
// the days of a period, in the order of `listed_day`. Empty where all runs have to be gone through.
// `whose` narrows it with more SQL, such as "AND d.user = ?1", and so helps administrators too.
std::string listed_runs_sql(const Database& database, Period ended, bool by_key,
                            std::string_view whose = "");

// Stands for "run AS r". It may give runs outside the period, so a query needs its own condition.
std::string runs_to_search(const Database& database, Period ended);

}  // namespace jobmeter
