#pragma once

// Which days have been priced, and which are waiting for it.

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// UTC days whose runs are to be priced again.
std::vector<std::int64_t> pending_price_days(const Database& database);
void clear_pending_price_days(Database& database);
void mark_price_days_since(Database& database, std::int64_t time);
// The days with a run whose charge or waste depends on its nodes' sizes.
void mark_days_with_whole_nodes(Database& database, std::int64_t since = kAllTime.begin);
// Only the days on which such a node's size was unknown.
void mark_days_with_unknown_sizes(Database& database);
void mark_price_days_of_job(Database& database, std::string_view job_number);

// After a change of the time zone: every day is to be priced again.
void forget_priced_days(Database& database);

// For months that are reopened: drops the runs kept with them, and marks their estimates as
// pending.
void thaw_from(Database& database, const std::string& month);

// Whether a reconcile is under way, or was interrupted.
bool has_pending_prices(const Database& database);

// Makes the table of local days reach back and forth over every run.
void extend_calendar_days(Database& database);

// The months that have charges, in order.
std::vector<std::string> charged_months(const Database& database);

}  // namespace jobmeter
