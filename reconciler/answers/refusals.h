#pragma once

// Who has nothing left, worked out ahead for a scheduler that cannot ask about each job.

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "reconciler/billing/policy.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct Refusal {
  RuleKind whose = RuleKind::kAccount;  // Or kUser, for that user's jobs that name no account.
  std::string name;
  std::string sentence;
  // Those that are charged in the unit that is spent: "main/normal/cpu", "main/high/gpu".
  std::set<std::string> kinds_of_job;
};

// A kind of job is judged by one that the cluster has run, so a kind that it has not is admitted.
std::vector<Refusal> refusals_on(const Database& database, const Policy& policy,
                                 const Cluster& cluster, std::int64_t now);

}  // namespace jobmeter
