#include "reconciler/answers/running_jobs.h"

#include <algorithm>

#include "reconciler/analysis/node_use.h"
#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

bool is_measured_so_far(const CorrectedRun& running) {
  const std::vector<NodeUse> nodes = node_uses(running);
  return !nodes.empty() && std::ranges::all_of(nodes, &NodeUse::is_complete) &&
         !running.may_hold_other_work();
}

}  // namespace

void derive_up_to(std::int64_t now, const Cluster& cluster, CorrectedRun& running) {
  Run& run = running.run;
  running.is_overdue = running.due_time && *running.due_time + kLongestOverrunS < now;
  run.end_time = std::max(running.is_overdue ? *running.due_time : now, run.start_time);
  run.logged_walltime_s = run.suspension.running_s_at(run.end_time, run.start_time);
  run.outcome.reset();
  derive_usage(run);
  if (running.records.empty()) return;
  std::vector<SpooledRecord> spooled;
  spooled.reserve(running.records.size());
  Match match;
  for (const NodeRecord& record : running.records)
    match.records.push_back(&spooled.emplace_back(SpooledRecord{record}));
  static_cast<Figures&>(running) = figures_of(run, cluster, match);
}

void for_each_job_as_measured(
    const Database& database, std::int64_t now,
    const std::function<void(const ReportedRun&, const CorrectedRun&)>& visit) {
  const std::vector<Cluster> clusters = database.clusters();
  std::map<std::string, CorrectedRun, std::less<>> by_key;
  for (CorrectedRun& running : find_running_jobs(database, std::nullopt, std::nullopt)) {
    derive_up_to(now, *std::ranges::find(clusters, running.cluster, &Cluster::name), running);
    by_key[running.run_key] = std::move(running);
  }
  for_each_job_due_after(database, now - kLongestOverrunS, [&](const BillableRun& facts) {
    const auto found = by_key.find(facts.run_key);
    if (found == by_key.end()) return;
    const CorrectedRun& running = found->second;
    ReportedRun job{facts};
    assume_full_use(job, covered_s(running));
    assume_no_energy(job);
    job.job_name = running.run.job_name;
    job.cput_s = running.cput_s;
    job.cput_source = is_measured_so_far(running) ? Evidence::kMeasured : running.cput_source;
    job.gpu_busy_s = running.gpu_busy_s;
    job.peak_memory_bytes = running.peak_memory_bytes;
    visit(job, running);
  });
}

void choose_running_jobs(const Database& database, std::int64_t now, RunFilter& filter) {
  filter.running_after = now - kLongestOverrunS;
  const auto payers = std::ranges::find(filter.choices, "payer", &RunFilter::Choice::first);
  if (payers == filter.choices.end() && !filter.under) return;
  const Payers& rules = policy_of(database).payers;
  std::vector<std::string> keys;
  for_each_job_due_after(database, *filter.running_after - 1, [&](const BillableRun& job) {
    const std::string_view payer = rules.payer_of(job).payer;
    if ((payers == filter.choices.end() || std::ranges::count(payers->second, payer) > 0) &&
        (!filter.under || rules.is_at_or_below(payer, *filter.under, job.start_time)))
      keys.emplace_back(job.run_key);
  });
  if (payers != filter.choices.end()) filter.choices.erase(payers);
  filter.under.reset();
  filter.choices.emplace_back("run_key", keys);
}

}  // namespace jobmeter
