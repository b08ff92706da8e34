#pragma once

#include <cstdint>

#include "reconciler/store/database.h"

namespace jobmeter {

// Records that closed before this time may have been pruned.
inline constexpr const char* kPrunedBeforeSetting = "records_pruned_before";

// These count the node records that closed before `time` and still have details.
std::int64_t count_records_to_prune(const Database& database, std::int64_t time);
std::int64_t prune_records(Database& database, std::int64_t time);

}  // namespace jobmeter
