#pragma once

// Which days of which items are waiting to be priced.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

// The items, by date.
std::map<std::string, std::vector<std::string>> pending_item_days(const Database& database);
std::string first_pending_item_day(const Database& database);  // Empty if there is none.
void clear_pending_item_days(Database& database);

void mark_item_day(Database& database, const std::string& item, const std::string& date);

// After that day's readings have changed: the days that take them, and the gap before them.
void mark_days_resting_on(Database& database, const std::string& item, const std::string& date);

// The days in `period` on which an item has a charge, or may get one.
void mark_item_days(Database& database, const std::string& item, Period period);
void mark_days_of_all_items(Database& database, Period period);

// The days of reservations whose runs are waiting to be priced, or are still running.
void mark_days_of_reserved_runs(Database& database);

// Readings are carried and reservations are charged up to this time. It is stored, so that `verify`
// comes to the same charges later.
std::int64_t items_priced_until(const Database& database);

// Moves that time to `now`, and marks what changes by it. It writes nothing if nothing would.
void price_items_until(Database& database, std::int64_t now);

}  // namespace jobmeter
