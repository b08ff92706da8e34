#pragma once

#include <cstdint>
#include <span>

#include "reconciler/model/listed_hosts.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Stores what a scheduler says of its hosts at `now`. A new host is taken to have always been as
// listed. A change to a host applies to runs that start from `now` on. A host that is missing from
// the list has left the cluster. Only the runs on new or changed hosts are marked, for the next
// bring_up_to_date().
void note_listed_hosts(Database& database, const Cluster& cluster,
                       std::span<const ListedHost> hosts, std::int64_t now);

}  // namespace jobmeter
