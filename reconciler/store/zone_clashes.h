#pragma once

// Exports that gave one run in different time zones, so that runs may be stored twice.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

// A file whose local times proved to be off those of another export.
struct ZoneClash {
  std::string path;
  std::string other_path;
  std::int64_t run_count = 0;  // The runs that have their times from this file.
};

void note_zone_clash(Database& database, std::int64_t source_id, std::int64_t other_id);

// The clashes of files that gave runs of the period in local time.
std::vector<ZoneClash> zone_clashes(const Database& database, Period ended);

}  // namespace jobmeter
