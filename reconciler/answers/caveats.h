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
// so ...".
Caveats caveats_on_runs(const Database& database, Period period, std::string_view effect);

// One sentence, if an upgrade's changes to closed months wait for `accept --upgrade`.
Caveats caveats_on_upgrade(const Database& database);

}  // namespace jobmeter
