#pragma once

#include <cstdint>
#include <span>

#include "reconciler/model/listed_hosts.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Stores what a scheduler says of its hosts at `now`. A host that is new is taken to have always
// been so. One that differs does so for runs that start from now on, and one that is missing stays.
// Only the runs on such hosts are marked, for the next bring_up_to_date().
void note_listed_hosts(Database& database, const Cluster& cluster,
                       std::span<const ListedHost> hosts, std::int64_t now);

}  // namespace jobmeter
