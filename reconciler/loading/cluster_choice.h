#pragma once

// Which cluster a log or a node record is stored under.

#include <optional>
#include <string>

#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/database.h"

namespace jobmeter {

bool is_cluster_name(const std::string& name);

// The name becomes part of each run's key. Throws UsageError.
void check_cluster_name(const std::string& name);

// Throws if there is no such cluster, and lists the clusters in the message.
Cluster cluster_named(const Database& database, const std::string& name);

// The cluster of that name, else the scheduler's only cluster. It is added if need be. Throws if
// the cluster has another scheduler's logs.
Cluster choose_cluster(Database& database, const std::optional<std::string>& name,
                       const Scheduler& scheduler);

// For a log that calls its cluster `name`, where the user named none. The second adds it if need
// be.
std::optional<Cluster> find_logged_cluster(const Database& database, const std::string& name,
                                           const Scheduler& scheduler);
Cluster choose_logged_cluster(Database& database, const std::string& name,
                              const Scheduler& scheduler);

// For what shows no scheduler, such as node records: the cluster of that name, else the only one
// of the `usual` scheduler, else the only one.
Cluster choose_any_cluster(Database& database, const std::optional<std::string>& name,
                           const Scheduler& usual);

}  // namespace jobmeter
