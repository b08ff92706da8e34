#pragma once

// Why jobs were refused.

#include <optional>
#include <string>
#include <vector>

#include "reconciler/answers/caveats.h"
#include "reconciler/store/database.h"
#include "reconciler/store/refusal_log.h"

namespace jobmeter {

struct RefusedJobs {
  std::vector<LoggedRefusal> jobs;  // The oldest first.
  Caveats caveats;
};

// A caller of the service gets their own, and those of the payers that they manage.
RefusedJobs refused_jobs(const Database& database, const std::optional<std::string>& user,
                         const std::optional<std::string>& payer);

}  // namespace jobmeter
