#pragma once

// Runs of closed months whose charge an upgrade changed. The change is held back: the runs stay as
// billed until `accept --upgrade`.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

std::set<std::string, std::less<>> held_back_run_keys(const Database& database);
std::vector<std::string> held_back_months(const Database& database);  // In order.

void hold_back(Database& database, std::string_view run_key, const std::string& month);
void stop_holding_back(Database& database, std::string_view run_key);

// Releases the runs of one month, or of all months.
void release_held_back(Database& database, const std::optional<std::string>& month,
                       std::int64_t decision_id);
// Call once the released runs' adjustments are closed.
void forget_accepted_runs(Database& database);
// Undoes a release, and drops the open adjustments that came of it.
void hold_back_again(Database& database, std::int64_t decision_id);

}  // namespace jobmeter
