#include "reconciler/commands/account_target.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/loading/cluster_choice.h"

namespace jobmeter {
namespace {

// `section` is empty for the top of the config.
AccountTarget account_target_in(const std::string& section, const Arguments& arguments) {
  const Scheduler& scheduler = scheduler_with_accounts(arguments);
  const std::string& exporter = scheduler.exporter.value().name;
  const Config& config = arguments.config;
  const ConfigKeys& keys = section.empty() ? config.keys : config.clusters.at(section);
  AccountTarget target{
      &scheduler,
      section.empty() ? std::nullopt : std::optional(section),
      !section.empty(),
      {arguments.get(exporter + "-cluster").value_or(last_value(keys, exporter + "-cluster")),
       last_value(config.keys, exporter + "-folder")}};
  if (!target.programs.cluster.empty()) check_cluster_name(target.programs.cluster);
  return target;
}

}  // namespace

std::unique_ptr<AccountClient> AccountTarget::client() const {
  return scheduler->accounts.value().client(programs);
}

std::optional<Cluster> AccountTarget::find_cluster(const Database& database,
                                                   const std::string& logged_name) const {
  const std::vector<Cluster> clusters = database.clusters();
  const auto named = std::ranges::find(clusters, cluster, &Cluster::name);
  if (is_section) return named == clusters.end() ? std::nullopt : std::optional(*named);
  auto found = find_logged_cluster(database, logged_name, *scheduler);
  if (!cluster || (found ? found->name : logged_name) == cluster) return found;
  throw std::runtime_error(
      fmt::format("the cluster that answers is '{}', whose jobs are not those of '{}'; name the "
                  "right one with --sacct-cluster",
                  logged_name, *cluster));
}

Cluster AccountTarget::choose_cluster(Database& database, const std::string& logged_name) const {
  check_cluster_name(logged_name);
  if (const auto found = find_cluster(database, logged_name); found && !is_section) return *found;
  return is_section ? jobmeter::choose_cluster(database, cluster, *scheduler)
                    : choose_logged_cluster(database, logged_name, *scheduler);
}

std::vector<Option> account_target_options() {
  return {db_option(),
          {"cluster", "NAME", "which one, if the config has a section for each"},
          {"sacct-cluster", "NAME", "ask Slurm about this cluster, not the local one"}};
}

const Scheduler& scheduler_with_accounts(const Arguments& arguments) {
  const auto found = std::ranges::find_if(
      arguments.schedulers, [](const Scheduler& one) { return one.accounts.has_value(); });
  if (found == arguments.schedulers.end()) throw std::logic_error("no scheduler keeps accounts");
  return *found;
}

AccountTarget account_target_of(const Arguments& arguments) {
  const std::string& exporter = scheduler_with_accounts(arguments).exporter.value().name;
  const auto name = arguments.get("cluster");
  if (name && arguments.config.clusters.contains(*name)) return account_target_in(*name, arguments);
  const std::vector<AccountTarget> asked = account_targets_with(exporter, arguments);
  if (!name && !arguments.has(exporter + "-cluster") && !asked.empty()) {
    if (asked.size() > 1)
      throw UsageError("the config has several clusters of Slurm; name one with --cluster");
    return asked.front();
  }
  AccountTarget target = account_target_in("", arguments);
  target.cluster = name;
  return target;
}

std::vector<AccountTarget> account_targets_with(const std::string& key,
                                                const Arguments& arguments) {
  std::vector<AccountTarget> targets;
  if (says_yes(arguments.config.keys, key)) targets.push_back(account_target_in("", arguments));
  for (const auto& [section, keys] : arguments.config.clusters) {
    if (says_yes(keys, key)) targets.push_back(account_target_in(section, arguments));
  }
  return targets;
}

}  // namespace jobmeter
