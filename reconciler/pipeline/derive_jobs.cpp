#include "reconciler/pipeline/derive_jobs.h"

#include <map>
#include <memory>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/pipeline/progress.h"
#include "reconciler/pipeline/run_writer.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/job_table.h"
#include "reconciler/store/node_record_table.h"

namespace jobmeter {
namespace {

// Null for a run that was pieced together. A job in a requeue loop has too many of those to hold.
using StoredRuns = std::map<RunIdentity, std::unique_ptr<StoredRun>>;

struct JobDeriver {
  void derive(const std::string& job_number) {
    StoredRuns unclaimed;
    std::vector<Run> whole_runs;
    runs.table().for_each_of_job(job_number, [&](const StoredRun& one) {
      auto& kept = unclaimed[identity_of(one.run)];
      if (!one.run.digest) return;
      kept = std::make_unique<StoredRun>(one);
      settle(whole_runs.emplace_back(one.run));
    });
    LoggedRuns logged = piece_together(job_number, std::move(whole_runs));

    const std::vector<SpooledRecord> spooled = records.of_job(job_number);
    const std::vector<MatchedRun> matches =
        match_records(std::move(logged.ended), logged.unended, spooled);
    runs.table().set_running(job_number, still_running(logged.unended, matches));
    for (const MatchedRun& match : matches) {
      save(match, take(unclaimed, identity_of(match.run)).get());
    }
    while (!unclaimed.empty()) runs.remove(*take(unclaimed, unclaimed.begin()->first));
  }

  // Null if there is no such run.
  std::unique_ptr<StoredRun> take(StoredRuns& stored, const RunIdentity& identity) {
    const auto entry = stored.extract(identity);
    if (!entry) return nullptr;
    if (entry.mapped()) return std::move(entry.mapped());
    Run like;
    std::tie(like.job_id, like.start_time, like.run_count) = entry.key();
    return std::make_unique<StoredRun>(runs.table().find(like).value());
  }

  LoggedRuns piece_together(const std::string& job_number, std::vector<Run> whole_runs) {
    const auto [events, event_ids] = jobs.events_of(job_number);
    LoggedRuns logged = format.piece_together(std::move(whole_runs), events, calendar);
    for (const std::size_t index : logged.spent) jobs.remove_event(event_ids[index]);
    return logged;
  }

  void save(const MatchedRun& match, const StoredRun* before) {
    const Figures figures = figures_of(match.run, cluster, match);
    if (before == nullptr) {
      return records.link(runs.add({&match.run, 1}, {&figures, 1}).front(), match.records);
    }
    runs.replace(*before, match.run, figures);
    if (match.records.empty() && !before->figures.measured_cput_s) return;
    records.link(before->id, match.records);
    runs.mark_day_of(match.run);  // A record bears on prices by more than its figures.
  }

  const Cluster cluster;
  const LogFormat& format;
  const Calendar& calendar;
  JobTable& jobs;
  RunWriter& runs;
  NodeRecordTable& records;
};

}  // namespace

void derive_jobs(Database& database, const Cluster& cluster, const LogFormat& format) {
  constexpr int kJobsPerTransaction = 20'000;
  JobTable jobs(database, cluster.id);
  const std::int64_t total = jobs.pending_count();
  if (total == 0) return;
  RunWriter runs(database, cluster);
  NodeRecordTable records(database, cluster.id);
  JobDeriver deriver{with_rules(cluster, format), format, database.calendar(), jobs, runs, records};
  ProgressBar progress("Matching", total);
  for (std::int64_t done = 0; done < total; done += kJobsPerTransaction) {
    progress.show(done);
    database.transaction([&] {
      for (const std::string& number : jobs.take_pending(kJobsPerTransaction))
        deriver.derive(number);
      runs.save_days();
    });
  }
}

}  // namespace jobmeter
