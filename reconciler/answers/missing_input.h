#pragma once

// Signs that the database lacks some of a period's runs, a sentence each.

#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

// Files that were damaged or refused, or that an interrupted reconcile did not reach, and a
// scheduler's database that has not answered.
std::vector<std::string> unread_file_warnings(const Database& database, Period period);

// What is known to be missing: as unread_file_warnings(), without files that are no logs at all.
// Also logs that have changed since they were read, days not yet asked for, overdue jobs, exports
// in the wrong time zone, and jobs whose end was rejected.
std::vector<std::string> missing_input_warnings(const Database& database, Period period,
                                                std::int64_t now);

// What may be missing: days for which there is no log, files that were passed over, and other
// rejected lines.
std::vector<std::string> doubtful_input_warnings(const Database& database, Period period);

}  // namespace jobmeter
