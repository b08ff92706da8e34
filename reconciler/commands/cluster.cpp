#include <fmt/format.h>

#include <iostream>

#include "parsers/values.h"
#include "reconciler/commands/billing_options.h"
#include "reconciler/commands/commands.h"
#include "reconciler/loading/cluster_choice.h"
#include "reconciler/loading/derive.h"
#include "reconciler/loading/ingest.h"
#include "reconciler/model/threads.h"
#include "reconciler/model/wording.h"
#include "reconciler/store/day_summaries.h"
#include "reconciler/store/events.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/run_threads.h"
#include "reconciler/store/scheduler_accounts.h"
#include "reconciler/store/settings.h"
#include "reconciler/store/sources.h"

namespace jobmeter {
namespace {

const char* yes_or_no(bool value) { return value ? "yes" : "no"; }

std::optional<std::string> energy_text(const Cluster& cluster) {
  return cluster.energy_resource ? std::optional(cluster.energy_resource->text()) : std::nullopt;
}

std::optional<std::int64_t> threads_setting_named(const std::string& text) {
  const auto threads = parse_integer(text);
  if (text == "none" || (threads >= 1 && threads <= kMostThreadsPerCore)) return threads;
  throw UsageError(fmt::format("--threads-per-core takes a number from 1 to {}, or none, not '{}'",
                               kMostThreadsPerCore, text));
}

// What is known of a run's own nodes goes before the setting.
std::string describe_runs_by_threads(const Database& database, const Cluster& cluster) {
  std::vector<std::string> counts;
  for (const auto& [threads, runs] : count_runs_by_threads(database, cluster)) {
    counts.push_back(fmt::format("{} with {}", counted(runs, "run"),
                                 threads == 0 ? "an unknown number" : std::to_string(threads)));
  }
  return counts.empty() ? "" : fmt::format(" It now has {}.", fmt::join(counts, ", "));
}

int list_clusters(const Arguments& arguments) {
  const Format format = arguments.format();
  const Database database = open_database(arguments, Database::Access::kRead);
  const auto date = [&](std::optional<std::int64_t> time) {
    return time ? Cell(database.calendar().day(*time)) : Cell();
  };
  Listing listing(
      std::cout, format,
      {"cluster", "scheduler", "runs", "first_date", "last_date", "trust_log", "former_names",
       "set_by", "set_at", "energy_resource", "threads_per_core", "when_spent"});
  for (const Cluster& cluster : database.clusters()) {
    const ClusterExtent extent = extent_of(database, cluster);
    const auto changed = last_setting_change(database, cluster.id);
    listing.add({cluster.name, cluster.scheduler, extent.runs, date(extent.first_end),
                 date(extent.last_end), yes_or_no(cluster.trust_log),
                 fmt::to_string(fmt::join(cluster.former_names, " ")),
                 changed ? Cell(changed->name) : Cell(),
                 changed ? Cell(database.calendar().date_time(changed->time)) : Cell(),
                 energy_text(cluster), threads_setting(database, cluster),
                 scheduler_named(arguments.schedulers, cluster.scheduler).accounts
                     ? Cell(when_spent_on(database, cluster).text())
                     : Cell()});
  }
  listing.finish();
  return kExitDone;
}

int run_cluster_rename(const Arguments& arguments) {
  const std::string& name = arguments.operands[1];
  check_cluster_name(name);
  Database database = open_database(arguments, Database::Access::kWrite);
  const Cluster before = cluster_named(database, arguments.operands[0]);
  if (std::ranges::count(database.clusters(), name, &Cluster::name) > 0) {
    throw std::runtime_error(fmt::format("there is a cluster '{}' already", name));
  }
  return run_policy_change(database, arguments, [&] {
    rename_cluster(database, before, name);
    rename_cluster_in_billing(database, before.name, name);
    note_setting_change(database, before.id, "name", before.name, name, current_signature());
    // Records that bear the new name were passed over.
    ingest_again(database, cluster_named(database, name), arguments.schedulers,
                 SourceTable(database, before.id).of_node_records());
    derive_figures(database, arguments.schedulers);
    return PolicyChange{
        fmt::format("Renamed the cluster {} to {}. Use the new name in jobmeter.conf too.",
                    before.name, name),
        INT64_MIN};
  });
}

std::optional<WhenSpent> when_spent_option(const Arguments& arguments) {
  const auto text = arguments.get("when-spent");
  auto named = WhenSpent::named(text.value_or(""));
  if (text && !named)
    throw UsageError(fmt::format("--when-spent takes hold, refuse or qos:NAME, not '{}'", *text));
  return named;
}

std::string set_when_spent(Database& database, const Cluster& cluster, const WhenSpent& when_spent,
                           const Arguments& arguments) {
  if (!scheduler_named(arguments.schedulers, cluster.scheduler).accounts) {
    throw std::runtime_error(fmt::format(
        "--when-spent is for Slurm. On {}, the submit check refuses jobs", cluster.name));
  }
  note_setting_change(database, cluster.id, "when_spent", when_spent_on(database, cluster).text(),
                      when_spent.text(), current_signature());
  save_when_spent(database, cluster, when_spent);
  return fmt::format("The cluster {} has when-spent {}, from the next `enforce` on.", cluster.name,
                     when_spent.text());
}

int run_cluster_set(const Arguments& arguments) {
  const auto trust_log = arguments.one_of("trust-log", {"yes", "no"});
  const auto energy = arguments.get("energy-resource");
  const auto threads = arguments.get("threads-per-core");
  const auto when_spent = when_spent_option(arguments);
  if (!trust_log && !energy && !threads && !when_spent)
    throw UsageError(
        "name a setting to change: --trust-log, --energy-resource, --threads-per-core or "
        "--when-spent");
  const auto threads_per_core = threads_setting_named(threads.value_or("none"));
  const auto resource = EnergyResource::named(energy.value_or(""));
  if (energy && !resource && energy != "none") {
    throw UsageError(fmt::format(
        "--energy-resource takes NAME:J, NAME:Wh, NAME:kWh or none, not '{}'", *energy));
  }
  Database database = open_database(arguments, Database::Access::kWrite);
  Cluster cluster = cluster_named(database, arguments.operands[0]);
  return run_policy_change(database, arguments, [&] {
    std::vector<std::string> said;
    if (when_spent) said.push_back(set_when_spent(database, cluster, *when_spent, arguments));
    if (!trust_log && !energy && !threads) return PolicyChange{said.front()};
    if (trust_log) {
      note_setting_change(database, cluster.id, "trust_log", yes_or_no(cluster.trust_log),
                          *trust_log, current_signature());
      cluster.trust_log = trust_log == "yes";
    }
    if (energy) {
      note_setting_change(database, cluster.id, "energy_resource", energy_text(cluster), *energy,
                          current_signature());
      cluster.energy_resource = resource;
    }
    if (threads) {
      const auto before = threads_setting(database, cluster);
      note_setting_change(database, cluster.id, "threads_per_core",
                          before ? std::optional(std::to_string(*before)) : std::nullopt, *threads,
                          current_signature());
      save_threads_setting(database, cluster, threads_per_core);
    }
    save_cluster_settings(database, cluster);
    const std::int64_t estimated = total_tally(database).estimated_runs;
    EventTable(database, cluster.id).mark_all();
    derive_figures(database, arguments.schedulers);
    if (trust_log) {
      said.push_back(fmt::format("The cluster {} has trust-log {}. Estimated runs: {}, were {}.",
                                 cluster.name, *trust_log, total_tally(database).estimated_runs,
                                 estimated));
    }
    if (energy)
      said.push_back(fmt::format("The cluster {} has energy-resource {}.", cluster.name, *energy));
    if (resource) {
      said.push_back(fmt::format("Runs that take their energy from it: {}.",
                                 count_runs_metered_by(database, cluster, resource->name)));
    }
    if (threads) {
      said.push_back(fmt::format("The cluster {} has threads-per-core {}.{}", cluster.name,
                                 *threads, describe_runs_by_threads(database, cluster)));
    }
    return PolicyChange{fmt::to_string(fmt::join(said, " "))};
  });
}

}  // namespace

std::vector<Command> cluster_commands() {
  return {
      {.name = "cluster list",
       .summary = "List the clusters and their settings",
       .options = {db_option(), format_option()},
       .run = list_clusters},
      {.name = "cluster rename",
       .summary = "Give a cluster another name",
       .details = "Its runs, rates, decisions and closed invoices stay with it. Node records may "
                  "bear either name.",
       .operands = {"OLD NEW", 2, 2},
       .options = {db_option(), dry_run_option()},
       .run = run_cluster_rename},
      {.name = "cluster set",
       .summary = "Change how a cluster's logs are understood, or its budgets enforced",
       .operands = {"NAME", 1, 1},
       .options = {db_option(),
                   {"trust-log", "yes|no", "estimate only CPU time that is missing or impossible"},
                   {"energy-resource", "NAME:UNIT",
                    "the used resource that has a run's energy, in J, Wh or kWh; or none"},
                   {"threads-per-core", "N",
                    "how many of the scheduler's CPUs make a core, on nodes of which that is not "
                    "known; or none"},
                   {"when-spent", "hold|refuse|qos:NAME",
                    "what `enforce` does to the jobs of a payer that has nothing left"},
                   dry_run_option()},
       .run = run_cluster_set}};
}

}  // namespace jobmeter
