#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/store/database.h"

namespace jobmeter {

// When the last run that ended before `time` did so, not counting the `skipped` latest. Throws if
// there is no such cluster.
std::optional<std::int64_t> latest_end_before(const Database& database, std::int64_t time,
                                              const std::optional<std::string>& cluster,
                                              std::int64_t skipped = 0);

}  // namespace jobmeter
