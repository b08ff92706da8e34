#include "reconciler/pipeline/derive_jobs.h"

#include <map>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/pipeline/progress.h"
#include "reconciler/pipeline/run_writer.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/job_table.h"
#include "reconciler/store/node_record_table.h"

namespace jobmeter {
namespace {

struct JobDeriver {
  void derive(const std::string& job_number) {
    const std::vector<StoredRun> stored = runs.table().of_job(job_number);
    std::map<RunIdentity, const StoredRun*> unclaimed;
    std::vector<Run> whole_runs;
    for (const StoredRun& one : stored) {
      unclaimed.emplace(identity_of(one.run), &one);
      if (one.run.digest) settle(whole_runs.emplace_back(one.run));
    }
    LoggedRuns logged = piece_together(job_number, std::move(whole_runs));

    const std::vector<SpooledRecord> spooled = records.of_job(job_number);
    const std::vector<MatchedRun> matches =
        match_records(std::move(logged.ended), logged.unended, spooled);
    runs.table().set_running(job_number, still_running(logged.unended, matches));
    for (const MatchedRun& match : matches) {
      const auto before = unclaimed.extract(identity_of(match.run));
      save(match, before ? before.mapped() : nullptr);
    }
    for (const auto& [identity, gone] : unclaimed) runs.remove(*gone);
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
