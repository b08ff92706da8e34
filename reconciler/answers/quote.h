#pragma once

// What a job would be charged, and whether it may be submitted.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/billing/balance.h"
#include "reconciler/billing/job_request.h"
#include "reconciler/billing/ledger.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct QuotedUnit {
  std::string unit;
  std::optional<Cost> quantity;
  std::optional<Cost>
      cost;  // Money for what grants of the unit leave uncovered, if it has a price.
  std::vector<std::string> workings;
  bool is_known = true;  // Else the quantity is missing, or lacks a part.
  DayUse least;          // With nothing for what is unknown.
};

struct Quote {
  std::string payer;
  std::string cluster;
  bool is_change = false;  // Of a job that its payer has already. Only what it adds is needed.
  bool not_member = false;
  // It names an account that nothing knows of, while one of the user's own payers is limited.
  bool dodges_limit = false;
  std::optional<std::int64_t> rate_id;
  std::vector<QuotedUnit> units;
  std::vector<Balance> balances;  // Of its payer's grants and its limits, without this job.
  bool is_money_known = true;     // Else the units' least money lacks a part.
  Caveats caveats;
  bool is_balance_secret = false;  // A refusal then gives no figure of the balance.

  // Of those in that unit, the one with the least available. Null if it is secret.
  const Balance* balance_in(std::string_view unit) const;
};

// If the caller may not see the payer's balance, the quote has no cost that depends on it, and has
// balances only if it is `for_check`. `before` is what the job asked for until now, if it is
// queued.
Quote quote_for(const Database& database, const Policy& policy, JobRequest request, bool for_check,
                std::optional<JobRequest> before = std::nullopt);

// One sentence for the user, if the job is to be refused.
std::optional<std::string> refusal_of(const Quote& quote, const JobRequest& request,
                                      const Currency& currency, bool require_allocation);

}  // namespace jobmeter
