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
  // The kinds that are charged in the spent unit: "main/normal/cpu", "main/high/gpu".
  std::set<std::string> kinds_of_job;
};

// Each kind of job (queue, QOS, with or without GPUs) is judged by a job of that kind that the
// cluster has run. A kind that it has never run is admitted.
std::vector<Refusal> refusals_on(const Database& database, const Policy& policy,
                                 const Cluster& cluster, std::int64_t now);

}  // namespace jobmeter
