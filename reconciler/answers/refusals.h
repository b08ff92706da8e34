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
  // The jobs that name this account, if it is not empty, and else those that name none; of this
  // user, if it is not empty.
  std::string account;
  std::string user;
  std::string sentence;
  // The kinds that are charged in the spent unit: "main/normal/cpu", "main/high/gpu".
  std::set<std::string> kinds_of_job;
};

// Each kind of job (queue, QOS, with or without GPUs) is judged by a job of that kind that the
// cluster has run. A kind that it has never run is admitted.
std::vector<Refusal> refusals_on(const Database& database, const Policy& policy,
                                 const Cluster& cluster, std::int64_t now);

}  // namespace jobmeter
