#pragma once

// Who has nothing left, worked out ahead for a scheduler that cannot ask about each job.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reconciler/billing/job_kinds.h"
#include "reconciler/billing/policy.h"
#include "reconciler/store/database.h"

namespace jobmeter {

struct Refusal {
  // The jobs that name this account, if it is not empty, and else those that name none; of this
  // user, if it is not empty.
  std::string account;
  std::string user;
  std::string sentence;
  // By the kind's name, the sizes that cost none of the spent unit. A kind that is not here goes by
  // the one for any QOS, and then by those for any queue.
  std::map<std::string, std::vector<FreeSize>> free_sizes;
};

std::vector<Refusal> refusals_on(const Database& database, const Policy& policy,
                                 const Cluster& cluster, std::int64_t now);

}  // namespace jobmeter
