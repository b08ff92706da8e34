#pragma once

// What one `reconcile` is to read, by its options and the config file.

#include <vector>

#include "reconciler/commands/command.h"
#include "reconciler/loading/targets.h"

namespace jobmeter {

// Throws UsageError.
std::vector<ReconcileTarget> reconcile_targets_of(const Arguments& arguments);

}  // namespace jobmeter
