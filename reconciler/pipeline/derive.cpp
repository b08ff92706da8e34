#include "reconciler/pipeline/derive.h"

#include <algorithm>
#include <future>

#include "reconciler/figures/sweep.h"
#include "reconciler/pipeline/derive_jobs.h"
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

struct EstimatedDay {
  std::int64_t day = 0;
  std::vector<std::pair<RunProfile, Estimate>> runs;
};

EstimatedDay estimate_day(std::int64_t day, std::span<const RunProfile> profiles,
                          const History& history) {
  EstimatedDay estimated{day};
  for (const RunProfile& run : profiles) {
    if (run.role == Role::kToEstimate) estimated.runs.emplace_back(run, history.estimate(run));
  }
  return estimated;
}

void save_estimates(DayTable& table, const EstimatedDay& estimated, std::int64_t frozen_before) {
  Tally tally;
  bool changed = false;
  for (const auto& [run, fresh] : estimated.runs) {
    const auto frozen =
        run.end_time < frozen_before ? table.stored_estimate(run.run_id) : std::nullopt;
    if (!frozen && table.save_estimate(run.run_id, fresh)) changed = true;
    const Estimate& estimate = frozen ? *frozen : fresh;
    tally.estimated_cput_s += static_cast<double>(estimate.cput_s);
    tally.estimated_low_s += static_cast<double>(estimate.low_s);
    tally.estimated_high_s += static_cast<double>(estimate.high_s);
  }
  table.save_estimated_tally(estimated.day, tally);
  if (changed) table.mark_prices(estimated.day);
}

void estimate_days(Database& database, DayTable& table) {
  const std::int64_t frozen_before = database.number_setting(kEstimatesFrozenBefore);
  const std::vector<std::int64_t> days = table.days_to_estimate();
  ProgressBar progress("Estimating", std::ssize(days));
  std::int64_t done = 0;
  std::optional<EstimatedDay> unsaved;  // It is saved while another thread estimates the next day.
  database.transaction([&] {
    sweep_days(
        days, [&](std::int64_t day) { return table.profiles(day); },
        [&](std::int64_t day, std::span<const RunProfile> profiles, const History& history) {
          progress.show(done++);
          auto next =
              std::async(std::launch::async, estimate_day, day, profiles, std::cref(history));
          if (unsaved) save_estimates(table, *unsaved, frozen_before);
          unsaved = next.get();
        });
    if (unsaved) save_estimates(table, *unsaved, frozen_before);
    table.finish_estimates();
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
