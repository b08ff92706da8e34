#include "reconciler/loading/derive.h"

#include "reconciler/charging/prices.h"
#include "reconciler/loading/derive_jobs.h"
#include "reconciler/loading/estimates.h"
#include "reconciler/loading/progress.h"
#include "reconciler/store/day_summaries.h"
#include "reconciler/store/listed_hosts.h"
#include "reconciler/store/run_threads.h"

namespace jobmeter {
namespace {

void summarise_days(Database& database, DayTable& table) {
  const std::vector<std::int64_t> days = table.pending_days();
  ProgressBar progress("Summarising", std::ssize(days));
  database.transaction([&] {
    for (std::size_t i = 0; i < days.size(); ++i) {
      progress.show(static_cast<std::int64_t>(i));
      DayOfRuns day;
      table.for_each_run(days[i],
                         [&](const StoredRun& one) { day.add(one.run, one.id, one.figures); });
      table.replace_day(days[i], std::move(day));
    }
  });
}

// These days are still to be priced, so a formula sees the result.
void derive_threads(Database& database, const Cluster& cluster, const DayTable& table) {
  const ThreadSources sources{*cluster.listed_hosts, threads_setting(database, cluster)};
  if (sources.listed.empty() && !sources.cluster_setting &&
      !may_have_recorded_threads(database, cluster))
    return;
  const ThreadsRule rule = [&](std::string_view hosts, std::int64_t start_time,
                               std::span<const RecordedThreads> records) {
    return threads_per_core_of(hosts, start_time, records, sources);
  };
  database.transaction([&] {
    store_threads_of_days(database, cluster, table.changed_days(), rule);
    store_threads_of_running(database, cluster, rule);
  });
}

}  // namespace

void bring_up_to_date(Database& database, const Schedulers& schedulers) {
  derive_figures(database, schedulers);
  refresh_prices(database);
}

void derive_figures(Database& database, const Schedulers& schedulers) {
  for (const Cluster& stored : database.clusters()) {
    const Cluster cluster = with_listed_hosts(database, stored);
    derive_jobs(database, cluster, *scheduler_named(schedulers, cluster.scheduler).log);
    DayTable days(database, cluster.id);
    summarise_days(database, days);
    derive_threads(database, cluster, days);
    estimate_days(database, days);
  }
}

}  // namespace jobmeter
