// Erases a user, or everyone's older runs.
#pragma once

#include <string>
#include <vector>

#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/erasures.h"

namespace jobmeter {

struct ErasureResult {
  std::vector<std::string> renamed_payers;  // By their old names, which were users'.
  std::vector<std::string> kept_payers;
};

// In a transaction. `users` are those of runs_to_erase(). Throws if any total would change.
ErasureResult erase_people(Database& database, const Schedulers& schedulers,
                           const ErasureRequest& request, const std::vector<std::string>& users,
                           const Signature& signature);

}  // namespace jobmeter
