#pragma once

#include <string>
#include <vector>

#include "reconciler/commands/command.h"

namespace jobmeter {

// The name becomes part of each run's key. Throws UsageError.
void check_cluster_name(const std::string& name);

// Throws, naming those that there are.
Cluster cluster_named(const Database& database, const std::string& name);

// The one of that name, else the scheduler's only one. It is added if need be.
Cluster choose_cluster(Database& database, const std::optional<std::string>& name,
                       const Scheduler& scheduler);

}  // namespace jobmeter
