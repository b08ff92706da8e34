#include "reconciler/loading/cluster_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/usage_error.h"
#include "reconciler/store/events.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/settings.h"
#include "reconciler/store/sources.h"

namespace jobmeter {
namespace {

std::string listed(const std::vector<Cluster>& clusters) {
  std::vector<std::string> names;
  names.reserve(clusters.size());
  for (const Cluster& cluster : clusters) names.push_back(cluster.name);
  return fmt::to_string(fmt::join(names, ", "));
}

[[noreturn]] void refuse_to_guess(const std::vector<Cluster>& clusters) {
  throw UsageError("--cluster is required, as the database has several: " + listed(clusters));
}

// Node records do not say whose they are, so until a log is read, a cluster's scheduler is a guess.
Cluster with_scheduler(Database& database, Cluster cluster, const Scheduler& scheduler) {
  if (cluster.scheduler == scheduler.name) return cluster;
  if (has_logged_facts(database, cluster)) {
    throw UsageError(fmt::format(
        "these logs are of {}, but the cluster '{}' is one of {}; name another with --cluster",
        scheduler.name, cluster.name, cluster.scheduler));
  }
  cluster.scheduler = scheduler.name;
  database.transaction([&] {
    save_cluster_settings(database, cluster);
    EventTable(database, cluster.id).mark_all();
  });
  return cluster;
}

}  // namespace

bool is_cluster_name(const std::string& name) {
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && std::ranges::all_of(name, fits);
}

void check_cluster_name(const std::string& name) {
  if (!is_cluster_name(name)) {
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
  const std::vector<Cluster> clusters = database.clusters();
  if (!name) {
    std::vector<Cluster> own = clusters;
    std::erase_if(own, [&](const Cluster& one) { return one.scheduler != scheduler.name; });
    if (own.size() == 1) return own[0];
    if (!own.empty()) refuse_to_guess(own);
  }
  const std::string wanted = name.value_or(kDefaultCluster);
  const auto found = std::ranges::find(clusters, wanted, &Cluster::name);
  return found == clusters.end() ? database.add_cluster(wanted, scheduler.name)
                                 : with_scheduler(database, *found, scheduler);
}

std::optional<Cluster> find_logged_cluster(const Database& database, const std::string& name,
                                           const Scheduler& scheduler) {
  std::vector<Cluster> clusters = database.clusters();
  const std::vector<std::int64_t> ids = clusters_logged_as(database, name);
  std::erase_if(clusters, [&](const Cluster& one) {
    return one.scheduler != scheduler.name ||
           (ids.empty() ? !one.goes_by(name) : std::ranges::count(ids, one.id) == 0);
  });
  if (clusters.size() > 1) refuse_to_guess(clusters);
  return clusters.empty() ? std::nullopt : std::optional(clusters[0]);
}

Cluster choose_logged_cluster(Database& database, const std::string& name,
                              const Scheduler& scheduler) {
  const std::vector<Cluster> clusters = database.clusters();
  if (clusters.size() == 1 && clusters[0].name == kDefaultCluster &&
      !has_logged_facts(database, clusters[0])) {
    // Its node records came first.
    database.transaction([&] {
      rename_cluster(database, clusters[0], name);
      rename_cluster_in_billing(database, kDefaultCluster, name);
    });
  }
  const auto found = find_logged_cluster(database, name, scheduler);
  return choose_cluster(database, found ? found->name : name, scheduler);
}

Cluster choose_any_cluster(Database& database, const std::optional<std::string>& name,
                           const Scheduler& usual) {
  const std::vector<Cluster> clusters = database.clusters();
  if (name && std::ranges::count(clusters, *name, &Cluster::name) > 0)
    return cluster_named(database, *name);
  if (name || clusters.empty() || std::ranges::count(clusters, usual.name, &Cluster::scheduler) > 0)
    return choose_cluster(database, name, usual);
  if (clusters.size() > 1) refuse_to_guess(clusters);
  return clusters[0];
}

}  // namespace jobmeter
