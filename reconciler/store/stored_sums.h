// The tables `day_sum` and `summed_day`: what the runs that ended on each local day add up to.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/day_sums.h"
#include "reconciler/analysis/grouping.h"
#include "reconciler/billing/ledger.h"
#include "reconciler/store/database.h"

namespace jobmeter {

void replace_day_sums(Database& database, const DaySums& sums);

// Whether they are what is stored for their day, but for errors of rounding.
bool are_stored(const Database& database, const DaySums& sums);

// The days that have sums, or should have.
std::vector<Period> days_with_sums_or_runs(const Database& database);

// Visits the parts that may have a share in the window, with `sum_id` set. `user` and `payer` only
// spare the reading of others' sums.
void for_each_summed_part(const Database& database, const ReportWindow& window,
                          const std::optional<std::string>& user,
                          const std::optional<std::string>& payer,
                          const std::function<void(UsePart&)>& visit);

// Of the runs that ended on the period's first day or later, and started before its end.
FirstStarts first_starts_in(const Database& database, Period period);

// No run that lasted into the period ended at this time or later.
std::int64_t end_of_runs_in(const Database& database, Period period);

// What one user's runs draw on grants, from `first_month` on. In the service too, it is not
// filtered by caller.
std::vector<DayUse> use_of_user(const Database& database, const std::string& user,
                                const std::string& first_month, const SiteTerms& site);

}  // namespace jobmeter
