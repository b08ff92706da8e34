#pragma once

// What a payer has left on one day, of its grants or under a limit.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reconciler/billing/enforcement.h"
#include "reconciler/billing/forecast.h"
#include "reconciler/billing/pace.h"
#include "reconciler/billing/policy.h"

namespace jobmeter {

// Recurring grants and charts are followed this far ahead.
inline constexpr std::int64_t kForecastDays = 366;

// One grant, or one period of it, in a balance.
struct GrantLeft {
  const Grant* grant = nullptr;
  std::string from;
  std::string until;      // Empty if it never expires.
  bool in_force = false;  // Else it is yet to begin.
  Cost granted;
  Cost used;
  std::optional<Cost> lapses;  // What is forecast to be unused at its end.
};

// An amount that comes, or goes, on a day.
struct DatedAmount {
  std::string date;
  Cost amount;
};

// In one unit, over the grants that are in force; or else under one limit.
struct Balance {
  std::string payer;
  std::string unit;
  const Limit* limit = nullptr;
  Cost granted;
  Cost used;
  Cost reserved;                           // By jobs that run, wait or have just been admitted.
  bool counts_queued_jobs = false;         // Else only running ones are in `reserved`.
  std::optional<Cost> overdraft = Cost();  // Empty if it is unlimited.
  bool has_begun = false;                  // False if all its grants are yet to begin.
  bool in_force = false;                   // False then too, and if all have expired.
  bool limits = false;                     // A job that needs more than is available is refused.
  bool hides_use = false;                  // The reader may see only what is available.
  std::string until;                       // The last grant's last day; empty if it has none.
  std::vector<std::string> managers;
  std::vector<GrantLeft> grants;      // Those in force as they are drawn on, and each one's next.
  std::vector<Enforcement> enforced;  // On each cluster where `enforce` has set something for it.
  std::optional<DatedAmount> next;    // The next grant or period to begin.

  // These are at the pace of the last `pace_days` days.
  std::int64_t pace_days = kPaceDays;
  std::string runs_out;               // Empty if it lasts.
  std::optional<DatedAmount> lapses;  // The next units to expire unused.
  Forecast forecast;                  // As of today.

  Cost remaining() const { return granted - used; }
  std::optional<Cost> available() const {
    return overdraft ? std::optional(remaining() + *overdraft - reserved) : std::nullopt;
  }
  const char* reservers() const {
    return counts_queued_jobs ? "running and queued jobs" : "running jobs";
  }
  bool can_refuse() const { return limits && overdraft; }
  bool is_spent() const { return can_refuse() && available() <= Cost(); }
  bool is_below(Percent share) const {
    return in_force && remaining() - reserved < share.of(granted);
  }
};

// A balance for each unit in which the payer has, had or will have a grant. They have only what
// follows from the policy: the dates, whether the overdraft is unlimited, and whether they limit
// jobs.
std::vector<Balance> empty_balances(const std::string& payer, const std::string& date,
                                    const Policy& policy);

// The units in which a grant or a limit could refuse the user's jobs for that payer on that day.
std::set<std::string> limited_units(const std::string& payer, const std::string& user,
                                    const std::string& date, const Policy& policy);

// The grants that will expire with units unused within `days`. A period of a recurring grant
// counts only if it is the last.
std::vector<GrantLeft> lapsing_soon(const Balance& balance, const std::string& today,
                                    std::int64_t days = 30);

// "the limit on lark in physics"
std::string name_of_limit(const Limit& limit);

}  // namespace jobmeter
