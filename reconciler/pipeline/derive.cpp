#include "reconciler/pipeline/derive.h"

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/figures/sweep.h"
#include "reconciler/pipeline/prices.h"
#include "reconciler/pipeline/progress.h"
#include "reconciler/store/day_table.h"
#include "reconciler/store/job_table.h"

namespace jobmeter {
namespace {

constexpr int kJobsPerTransaction = 20'000;

void derive_job(JobTable& jobs, const std::string& job_number, const Calendar& calendar) {
  const StoredJob job = jobs.load(job_number);
  std::vector<Run> whole_runs;
  for (const StoredRun& stored : job.runs) {
    if (stored.run.digest) whole_runs.push_back(stored.run);
  }
  LoggedRuns logged = apply_events(std::move(whole_runs), job.events, calendar);
  jobs.save(job, match_records(std::move(logged.ended), std::move(logged.unended), job.records),
            logged.spent);
}

void derive_jobs(Database& database, const Cluster& cluster) {
  JobTable jobs(database, cluster);
  const std::int64_t total = jobs.pending_count();
  ProgressBar progress("Matching", total);
  for (std::int64_t done = 0; done < total; done += kJobsPerTransaction) {
    progress.show(done);
    database.transaction([&] {
      for (const std::string& number : jobs.take_pending(kJobsPerTransaction)) {
        derive_job(jobs, number, database.calendar());
      }
      jobs.save_days();
    });
  }
}

void summarise_days(Database& database, DayTable& table) {
  const std::vector<std::int64_t> days = table.pending_days();
  ProgressBar progress("Summarising", std::ssize(days));
  database.transaction([&] {
    for (std::size_t i = 0; i < days.size(); ++i) {
      progress.show(static_cast<std::int64_t>(i));
      table.replace_day(days[i], table.read_runs(days[i]));
    }
  });
}

void estimate_day(DayTable& table, std::int64_t day, std::span<const RunProfile> profiles,
                  const History& history, std::int64_t frozen_before) {
  Tally tally;
  bool changed = false;
  for (const RunProfile& run : profiles) {
    if (run.role != Role::kToEstimate) continue;
    const std::optional<Estimate> stored = table.stored_estimate(run.run_id);
    const bool frozen = stored && run.end_time < frozen_before;
    const Estimate estimate = frozen ? *stored : history.estimate(run);
    if (estimate != stored) table.save_estimate(run.run_id, estimate);
    changed = changed || estimate != stored;
    tally.estimated_cput_s += static_cast<double>(estimate.cput_s);
    tally.estimated_low_s += static_cast<double>(estimate.low_s);
    tally.estimated_high_s += static_cast<double>(estimate.high_s);
  }
  table.save_estimated_tally(day, tally);
  if (changed) table.mark_prices(day);
}

void estimate_days(Database& database, DayTable& table) {
  const std::int64_t frozen_before =
      parse_integer(database.setting(kEstimatesFrozenBefore).value_or("")).value_or(0);
  const std::vector<std::int64_t> days = table.days_to_estimate();
  ProgressBar progress("Estimating", std::ssize(days));
  std::int64_t done = 0;
  database.transaction([&] {
    sweep_days(
        days, [&](std::int64_t day) { return table.profiles(day); },
        [&](std::int64_t day, std::span<const RunProfile> profiles, const History& history) {
          progress.show(done++);
          estimate_day(table, day, profiles, history, frozen_before);
        });
    table.finish_estimates();
  });
}

}  // namespace

void bring_up_to_date(Database& database) {
  derive_figures(database);
  refresh_prices(database);
}

void derive_figures(Database& database) {
  for (const Cluster& cluster : database.clusters()) {
    derive_jobs(database, cluster);
    DayTable days(database, cluster.id);
    summarise_days(database, days);
    estimate_days(database, days);
  }
}

}  // namespace jobmeter
