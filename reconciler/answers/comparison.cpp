#include "reconciler/answers/comparison.h"

#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "reconciler/store/billable_runs.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kReportHourS = 3600;

// One job's core seconds within the period that is reported, on each side.
struct JobSides {
  std::optional<std::int64_t> counted;
  std::optional<std::int64_t> reported;
  bool was_resized = false;
};
using JobsById = std::map<std::string, JobSides, std::less<>>;

// Nothing says when a job was suspended, so that time is spread over it.
std::int64_t core_s_within(Period period, Period time, std::int64_t core_s) {
  if (time.length_s() == 0) return 0;
  return static_cast<std::int64_t>(__int128{core_s} * time.overlap_with(period).length_s() /
                                   time.length_s());
}

void name_jobs_that_differ(AccountComparison& account, const JobsById& jobs) {
  for (const auto& [id, job] : jobs) {
    const std::int64_t more = job.reported.value_or(0) - job.counted.value_or(0);
    if (more == 0) continue;
    const Difference cause =
        !job.counted ? kMissingJobs : (job.was_resized ? kResizedJobs : kDifferingJobs);
    account.parts.at(cause).core_s += more;
    account.parts.at(cause).job_ids.push_back(id);
  }
  // The report keeps the hours of jobs that the database has purged since.
  AccountComparison::Part& differing = account.parts[kDifferingJobs];
  if (std::abs(account.unexplained()) >= std::abs(account.unexplained() + differing.core_s))
    differing = {};
}

}  // namespace

Comparison compare_month(const Database& database, const Cluster& cluster, AccountClient& client,
                         const std::string& month, std::int64_t now) {
  const Period whole = month_period(database.calendar(), month);
  // The report knows only whole hours that are over.
  const auto whole_hour = [](std::int64_t time) { return time - time % kReportHourS; };
  const Period period{whole_hour(whole.begin), whole_hour(std::min(whole.end, now))};
  if (period.length_s() == 0)
    throw std::runtime_error(fmt::format("no hour of {} is over yet", month));
  Comparison answer{.caveats = caveats_on_runs(database, whole, "jobs may be missing")};

  std::map<std::string, AccountComparison, std::less<>> accounts;
  std::map<std::string, JobsById, std::less<>> jobs;  // By account.
  const auto add = [](std::optional<std::int64_t>& sum, std::int64_t more) {
    sum = sum.value_or(0) + more;
  };
  for_each_run_during(database, {period.begin, whole.end}, false, [&](const ReportedRun& run) {
    if (run.cluster != cluster.name) return;
    const std::string name(run.account);
    const std::int64_t core_s = run.core_s.value_or(0);
    const std::int64_t counted =
        run.end_time >= whole.begin && run.end_time < whole.end ? core_s : 0;
    const std::int64_t within = core_s_within(period, {run.start_time, run.end_time}, core_s);
    accounts[name].counted += counted;
    accounts[name].parts[kMonthEdges].core_s += within - counted;
    add(jobs[name][std::string(job_id_in(run.run_key))].counted, within);
  });
  const ReportedUse use = client.report_use(period, [&](const ReportedJob& job) {
    const std::int64_t within = core_s_within(period, job.time, job.core_s);
    auto& parts = accounts[job.account].parts;
    if (job.was_held) {
      parts[kHeldJobs].core_s -= within;
      parts[kHeldJobs].job_ids.push_back(job.id);
    }
    if (job.is_running) {
      parts[kRunningJobs].core_s += within;
      return;
    }
    JobSides& sides = jobs[job.account][job.id];
    add(sides.reported, within);
    sides.was_resized = sides.was_resized || job.was_resized;
  });
  for (const auto& [name, core_s] : use.core_s) accounts[name].reported = core_s;
  for (const auto& [name, core_s] : use.idle_reserved_core_s)
    accounts[name].parts[kIdleReservations].core_s = core_s;

  for (auto& [name, account] : accounts) {
    account.account = name;
    name_jobs_that_differ(account, jobs[name]);
    if (account.counted != 0 || account.reported != 0 || account.unexplained() != 0)
      answer.accounts.push_back(std::move(account));
  }
  if (now < whole.end) {
    answer.caveats.push_back(
        fmt::format("{} is not over. The report goes up to {}, and later use is under month_edges",
                    month, database.calendar().date_time(period.end)));
  }
  if (answer.accounts.empty()) answer.caveats.push_back("neither has any use in " + month);
  if (use.core_s.empty() && !answer.accounts.empty())
    answer.caveats.emplace_back(
        "the report is empty. slurmdbd may have purged that month's sums, may not have made them "
        "yet, or may hide them from you");
  return answer;
}

}  // namespace jobmeter
