#include "reconciler/pipeline/derive.h"

#include "reconciler/pipeline/derive_jobs.h"
#include "reconciler/pipeline/estimates.h"
#include "reconciler/pipeline/prices.h"
#include "reconciler/pipeline/progress.h"
#include "reconciler/store/day_table.h"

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

}  // namespace

void bring_up_to_date(Database& database, const Schedulers& schedulers) {
  derive_figures(database, schedulers);
  refresh_prices(database);
}

void derive_figures(Database& database, const Schedulers& schedulers) {
  for (const Cluster& cluster : database.clusters()) {
    derive_jobs(database, cluster, *scheduler_named(schedulers, cluster.scheduler).log);
    DayTable days(database, cluster.id);
    summarise_days(database, days);
    estimate_days(database, days);
  }
}

}  // namespace jobmeter
