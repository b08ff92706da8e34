#pragma once

// jobmeter's core hours of a month, set against those of the scheduler's own report.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/schedulers/account_client.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// In core seconds.
struct AccountComparison {
  std::string account;
  std::int64_t counted = 0;   // Of the runs that ended in the month.
  std::int64_t reported = 0;  // By the scheduler.

  // Why the scheduler reports more, or less where it is negative.
  std::int64_t month_edges = 0;  // It cuts a job at the month's ends, and jobmeter does not.
  std::int64_t running_jobs = 0;
  std::int64_t idle_reservations = 0;
  std::int64_t missing_jobs = 0;    // Those that only the scheduler's database has.
  std::int64_t differing_jobs = 0;  // Those that it has at another size, or not at all.
  std::vector<std::string> missing_ids;
  std::vector<std::string> differing_ids;

  std::int64_t unexplained() const {
    return reported - counted - month_edges - running_jobs - idle_reservations - missing_jobs -
           differing_jobs;
  }
};

struct Comparison {
  std::vector<AccountComparison> accounts;
  Caveats caveats;
};

Comparison compare_month(const Database& database, const Cluster& cluster, AccountClient& client,
                         const std::string& month, std::int64_t now);

}  // namespace jobmeter
