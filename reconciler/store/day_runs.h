#pragma once

// The runs of each local day, by user and payer. It finds a caller's runs without an index on
// `run`, which would slow every reconcile. It only says where to look: the scope decides what is
// seen.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reconciler/billing/caller_scope.h"
#include "reconciler/store/database.h"

namespace jobmeter {

class DayRuns {
 public:
  void add(std::string_view user, std::string_view payer, std::int64_t run_id);
  // Stores what was added since the last call as all the runs of that day.
  void replace(Database& database, Period day);

 private:
  std::map<std::pair<std::string, std::string>, std::vector<std::int64_t>>
      ids_;  // By user and payer.
};

PayerNames payers_billed_for(const Database& database, const std::string& user);

// A subquery of `listed_day` and `listed_id` or, with `by_key`, `listed_key`: the caller's runs on
// the days of a period, in the order of `listed_day`. Empty where all runs have to be gone through.
// `whose` narrows it with more SQL, such as "AND d.user = ?1", and so helps administrators too.
std::string listed_runs_sql(const Database& database, Period ended, bool by_key,
                            std::string_view whose = "");

// Stands for "run AS r". It may give runs outside the period, so a query needs its own condition.
std::string runs_to_search(const Database& database, Period ended);

}  // namespace jobmeter
