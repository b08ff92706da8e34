#pragma once

// Checks of a database against itself. Each returns its faults, a sentence each.

#include <string>
#include <vector>

#include "reconciler/store/database.h"

namespace jobmeter {

using Faults = std::vector<std::string>;

// SQLite's own check of pages and indexes.
Faults audit_file(const Database& database);

// Rows that refer to nothing, and work that a reconcile left pending.
Faults audit_references(const Database& database);

// Runs whose fields no longer match their digest or their key.
Faults audit_runs(const Database& database);

// Marks everything as pending, calls `derive` and compares. For a scratch copy only.
Faults audit_derived(Database& copy, const std::function<void()>& derive);

}  // namespace jobmeter
