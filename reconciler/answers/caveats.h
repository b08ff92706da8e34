#pragma once

// What the reader of an answer must know to trust it, a sentence each. Each answer carries its own
// caveats, so that commands and pages show the same ones.

#include <string>
#include <string_view>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

using Caveats = std::vector<std::string>;

// Why runs of `period` may be missing: a reconcile is unfinished, a log was not read whole, or
// sacct has not answered. `effect` ends the sentence "a reconcile is under way or was interrupted,
// so ...". Only an administrator is told which files those are.
Caveats caveats_on_runs(const Database& database, Period period, std::string_view effect);

// The same for balances and the latest jobs: of the last month and later.
Caveats caveats_on_recent_runs(const Database& database, std::int64_t now);

// "The logs were last read at 2024-03-04 10:00:00." Empty if that is not known.
std::string explain_freshness(const Database& database);

// One sentence, if an upgrade's changes to closed months wait for `accept --upgrade`.
Caveats caveats_on_upgrade(const Database& database);

}  // namespace jobmeter
