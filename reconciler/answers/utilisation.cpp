#include "reconciler/answers/utilisation.h"

#include <algorithm>
#include <ctime>

#include "reconciler/answers/report_periods.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/outages.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/reservations.h"
#include "reconciler/store/running_jobs.h"
#include "reconciler/store/scoped_database.h"
#include "reconciler/store/stored_sums.h"

namespace jobmeter {
namespace {

// Up to now while jobs are running, though none may have ended today.
Period period_with_news(const Database& database) {
  Period logged = logged_part(database, kAllTime);
  const std::int64_t now = std::time(nullptr);
  const auto is_running = [&](const UnendedJob& job) { return job.due_time > now; };
  if (logged.length_s() > 0 && std::ranges::any_of(unended_jobs(database), is_running))
    logged.end = now;
  return logged;
}

void add_reservations(CapacityFacts& facts, const Database& database,
                      std::vector<Reservation> reservations, Period period) {
  for (const Reservation& one : reservations) {
    if (!one.is_maintenance || one.hosts.empty() || one.time.overlap_with(period).length_s() == 0)
      continue;
    facts.outages.push_back({.cluster = one.cluster,
                             .hosts = one.hosts,
                             .begin_time = one.time.begin,
                             .end_time = one.time.end,
                             .core_count = one.core_count});
  }
  // How much of a reservation was idle tells of other users' jobs.
  if (!sees_everything(database)) return;
  std::erase_if(reservations, [](const Reservation& one) { return one.is_maintenance; });
  const Reservations all(std::move(reservations));
  const ReservedDays days = reserved_days(database, all, period);
  facts.reservations.emplace();
  for (const auto& [date, parts] : days.by_date()) {
    for (const ReservedPart& part : parts) {
      facts.reservations->push_back({*part.reservation, part.idle_core_s()});
      facts.reservations->back().part.time = part.time;
    }
  }
}

CapacityFacts capacity_facts(const Database& database, ClusterSize stated,
                             const std::optional<std::string>& cluster, Period period) {
  const auto is_elsewhere = [&](const auto& one) {
    return cluster && !one.cluster.empty() && one.cluster != *cluster;
  };
  CapacityFacts facts{stated, read_node_sizes(database)};
  std::erase_if(facts.nodes, is_elsewhere);
  const bool is_of_one = cluster || database.clusters().size() == 1;
  for (Outage& outage : read_outages(database, period)) {
    if (is_elsewhere(outage)) continue;
    if (is_of_one) outage.cluster.clear();
    facts.outages.push_back(outage);
  }
  std::vector<Reservation> reservations = read_reservations(database);
  std::erase_if(reservations, is_elsewhere);
  add_reservations(facts, database, std::move(reservations), period);
  return facts;
}

}  // namespace

Utilisation utilisation_of_running(const ChosenRuns& runs, ClusterSize stated, Period period) {
  const Database& database = runs.database();
  const Period logged = period_with_news(database);
  period = period.overlap_with(logged);
  const auto cluster = runs.choice().filter("cluster");
  const bool has_all_runs =
      sees_everything(database) && runs.choice().filters.size() == (cluster ? 1 : 0);
  Utilisation utilisation(capacity_facts(database, stated, cluster, period), period,
                          database.calendar(), policy_of(database).payers, has_all_runs);
  if (period.length_s() == 0) return utilisation;
  runs.for_each_running(logged.end, logged.end - UnendedJob::kGraceS, {}, [&](const UsePart& job) {
    if (job.spread.overlap_with(period).length_s() == 0) return;
    utilisation.add_running(job);
    for (const HostCores& node : hosts_in(job.run->hosts))
      utilisation.note_run_on(job.cluster, node.host, job.start_time);
  });
  FirstStarts starts = first_starts_in(database, period);
  for (const Cluster& one : database.clusters()) {
    if (one.name != cluster.value_or(one.name)) continue;
    for (const auto& [host, time] : starts[one.id]) utilisation.note_run_on(one.name, host, time);
  }
  return utilisation;
}

}  // namespace jobmeter
