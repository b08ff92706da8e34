#pragma once

// Signs that the database lacks some of a period's runs, a sentence each.

#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

// Files that were damaged or refused, or that an interrupted reconcile did not reach.
std::vector<std::string> unread_file_warnings(const Database& database, Period period);

// Those, logs that have changed since they were read, and days for which there is no log.
std::vector<std::string> missing_log_warnings(const Database& database, Period period);

}  // namespace jobmeter
