#include "reconciler/commands/cluster_choice.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {
namespace {

std::string listed(const std::vector<Cluster>& clusters) {
  std::vector<std::string> names;
  names.reserve(clusters.size());
  for (const Cluster& cluster : clusters) names.push_back(cluster.name);
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

void check_cluster_name(const std::string& name) {
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (name.empty() || !std::ranges::all_of(name, fits)) {
    throw UsageError("a cluster's name is made of letters, digits, '-', '_' and '.'");
  }
}

Cluster cluster_named(const Database& database, const std::string& name) {
  const std::vector<Cluster> clusters = database.clusters();
  const auto found = std::ranges::find(clusters, name, &Cluster::name);
  if (found != clusters.end()) return *found;
  throw std::runtime_error(fmt::format("there is no cluster '{}'; the database has {}", name,
                                       clusters.empty() ? "none" : listed(clusters)));
}

Cluster choose_cluster(Database& database, const std::optional<std::string>& name,
                       const Scheduler& scheduler) {
  std::vector<Cluster> clusters = database.clusters();
  if (!name) {
    std::erase_if(clusters, [&](const Cluster& one) { return one.scheduler != scheduler.name; });
    if (clusters.size() == 1) return clusters[0];
    if (!clusters.empty())
      throw UsageError("--cluster is required, as the database has several: " + listed(clusters));
  }
  const std::string wanted = name.value_or(kDefaultCluster);
  const auto found = std::ranges::find(clusters, wanted, &Cluster::name);
  return found == clusters.end() ? database.add_cluster(wanted, scheduler.name) : *found;
}

}  // namespace jobmeter
