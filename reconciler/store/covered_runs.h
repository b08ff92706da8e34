#pragma once

#include <functional>
#include <optional>
#include <string>

#include "reconciler/analysis/coverage.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// The runs that ended in `period`. Their records have only the host, the gaps and `closed_by`.
void for_each_covered_run(const Database& database, Period period,
                          const std::optional<std::string>& cluster,
                          const std::function<void(const CoveredRun&)>& visit);

}  // namespace jobmeter
