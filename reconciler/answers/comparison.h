#pragma once

// jobmeter's core hours of a month, set against those of the scheduler's own report.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/schedulers/account_client.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Why the scheduler reports more than jobmeter, or less.
enum Difference : std::uint8_t {
  kMonthEdges,  // It cuts a job at the month's ends, and jobmeter does not.
  kRunningJobs,
  kIdleReservations,
  kHeldJobs,       // It leaves out a job that was put on hold while it ran.
  kResizedJobs,    // It counts the time before the change twice.
  kMissingJobs,    // Only its database has them.
  kDifferingJobs,  // Its database has them at another size, or not at all.
  kDifferenceCount
};

// In core seconds.
struct AccountComparison {
  struct Part {
    std::int64_t core_s = 0;
    std::vector<std::string> job_ids;  // Where there are likely to be few.
  };

  std::string account;
  std::int64_t counted = 0;   // Of the runs that ended in the month.
  std::int64_t reported = 0;  // By the scheduler.
  std::array<Part, kDifferenceCount> parts;

  std::int64_t unexplained() const {
    std::int64_t rest = reported - counted;
    for (const Part& part : parts) rest -= part.core_s;
    return rest;
  }
};

struct Comparison {
  std::vector<AccountComparison> accounts;
  Caveats caveats;
};

Comparison compare_month(const Database& database, const Cluster& cluster, AccountClient& client,
                         const std::string& month, std::int64_t now);

}  // namespace jobmeter
