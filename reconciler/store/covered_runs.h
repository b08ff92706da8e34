#pragma once

#include <optional>
#include <string>

#include "reconciler/analysis/coverage.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Of the runs that ended in `period`.
CoverageTable load_coverage(const Database& database, Period period,
                            const std::optional<std::string>& cluster);

}  // namespace jobmeter
