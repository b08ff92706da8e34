#pragma once

// What schedulers have said of their nodes.

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "reconciler/model/listed_hosts.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// As figures_of() needs it.
Cluster with_listed_hosts(const Database& database, Cluster cluster);

// Its make holds from `since`. It counts towards the cluster's size from `listed_at`, if given.
void add_listed_host(Database& database, const Cluster& cluster, const ListedHost& host,
                     std::int64_t since, std::optional<std::int64_t> listed_at);

std::set<std::string> present_hosts(const Database& database, const Cluster& cluster);
void retire_listed_host(Database& database, const Cluster& cluster, const std::string& name,
                        std::int64_t time);

// The parts of a run that matter when its hosts' listing changes.
struct PlacedRun {
  std::string_view id_on_nodes;
  std::string_view hosts;
  std::int64_t start_time = 0;
  std::int64_t end_time = 0;
  bool has_logged_energy = false;
};

void for_each_placed_run(const Database& database, const Cluster& cluster, std::int64_t ended_from,
                         const std::function<void(const PlacedRun&)>& visit);

}  // namespace jobmeter
