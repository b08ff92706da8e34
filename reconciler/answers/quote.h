#pragma once

// What a job would be charged, and whether it may be submitted.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/billing/balance.h"
#include "reconciler/billing/billable_run.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Counts are the whole job's.
struct JobRequest {
  std::string user;
  std::string group;
  std::string account;
  std::string queue;
  std::string qos;
  std::string gpu_type;
  std::string cluster;  // Empty for the database's only one.
  std::string node_class;
  std::int64_t walltime_s = 0;
  std::int64_t nodes = 1;
  std::int64_t cores = 1;
  std::optional<std::int64_t> threads_per_core;  // Default: likely_threads_per_core().
  std::int64_t gpus = 0;
  std::int64_t memory_bytes = 0;
  bool exclusive = false;
  std::int64_t tasks = 1;  // Of an array.
  RequestedResources resources;
  std::int64_t time = 0;
};

struct QuotedUnit {
  std::string unit;
  std::optional<Cost> quantity;
  std::optional<Cost>
      cost;  // Money for what grants of the unit leave uncovered, if it has a price.
  std::vector<std::string> workings;
};

struct Quote {
  std::string payer;
  bool not_member = false;
  std::optional<std::int64_t> rate_id;
  std::vector<QuotedUnit> units;
  std::vector<Balance> balances;  // The payer's, without this job.
  Caveats caveats;
  bool is_balance_secret = false;  // A refusal then gives no figure of the balance.

  const Balance* balance_in(std::string_view unit) const;
};

std::string payer_of_request(const Policy& policy, const JobRequest& request);

// If the caller may not see the payer's balance, the quote has no balances and no cost that depends
// on one.
Quote quote_for(const Database& database, const Policy& policy, const JobRequest& request);

// One sentence for the user, if the job is to be refused.
std::optional<std::string> refusal_of(const Quote& quote, const JobRequest& request,
                                      const Currency& currency, bool require_allocation);

}  // namespace jobmeter
