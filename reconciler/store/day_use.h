#pragma once

// Each payer's use by day, and what that has drawn on each grant.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/ledger.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// `sums` are the charges of all runs that ended on that day.
void replace_day_use(Database& database, const std::string& date, const std::vector<Charge>& sums,
                     const Policy& policy);

// In the order of the days.
std::vector<DayUse> use_of_payer(const Database& database, std::string_view payer);
std::vector<std::string> payers_with_use(const Database& database);
void for_each_day_use(const Database& database,
                      const std::function<void(const std::string& payer, const DayUse&)>& visit);

void clear_allocations(Database& database);
void add_allocations(Database& database, const std::vector<Allocation>& allocations);

// By grant, over all its months.
struct Drawn {
  double used = 0;
  double remaining = 0;
};
std::map<std::int64_t, Drawn> drawn_on_grants(const Database& database);

}  // namespace jobmeter
