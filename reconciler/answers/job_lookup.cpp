#include "reconciler/answers/job_lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/billing/working.h"
#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/diagnosis.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/carbon_factors.h"
#include "reconciler/store/policy.h"

namespace jobmeter {
namespace {

void derive_up_to(std::int64_t now, const Cluster& cluster, CorrectedRun& running) {
  Run& run = running.run;
  run.end_time = std::max(now, run.start_time);
  run.logged_walltime_s = run.end_time - run.start_time;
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

}  // namespace

void for_each_run_of_job(const Database& database, const Schedulers& schedulers,
                         const std::string& id, const std::optional<std::string>& cluster,
                         std::int64_t now, const RunVisitor& visit) {
  const std::vector<Cluster> clusters = database.clusters();
  const ApplicationRules rules = read_application_rules(database);
  const auto complete = [&](CorrectedRun& run) {
    const Cluster& own = *std::ranges::find(clusters, run.cluster, &Cluster::name);
    const Scheduler& scheduler = scheduler_named(schedulers, own.scheduler);
    run.words = scheduler.words;
    run.rules = scheduler.log->traits().rules;
    if (run.is_running) derive_up_to(now, own, run);
    if (run.program) run.application = name_program(rules, *run.program).application;
    visit(run);
  };
  find_job(database, id, cluster, complete);
  for (CorrectedRun& running : find_running_job(database, id, cluster)) {
    const auto limit_s = running.run.requested_walltime_s;
    if (!limit_s || running.run.start_time + *limit_s + kLongestOverrunS >= now) complete(running);
  }
}

std::vector<CorrectedRun> look_up_job(const Database& database, const Schedulers& schedulers,
                                      const std::string& id,
                                      const std::optional<std::string>& cluster, std::int64_t now) {
  std::vector<CorrectedRun> runs;
  for_each_run_of_job(database, schedulers, id, cluster, now,
                      [&](CorrectedRun& run) { runs.push_back(std::move(run)); });
  return runs;
}

CostLookup::CostLookup(const Database& database)
    : database_(database), policy_(policy_of(database)), finder_(database) {}

std::vector<RunCosts> costs_of_runs(const Database& database,
                                    const std::vector<CorrectedRun>& runs) {
  CostLookup lookup(database);
  std::vector<RunCosts> costs;
  costs.reserve(runs.size());
  for (const CorrectedRun& one : runs) {
    const Period lasted{one.run.start_time, one.run.end_time};
    costs.push_back(
        {lookup.of(one), one.energy ? mean_grams_per_kwh(database, lasted) : std::nullopt});
  }
  return costs;
}

std::optional<RunCost> CostLookup::of(const CorrectedRun& corrected) {
  std::optional<RunCharge> charged = charge_of_run(finder_, policy_, corrected.run_key);
  if (corrected.is_running && !policy_.rates.empty()) {
    const Run& run = corrected.run;
    for_each_job_due_after(database_, run.start_time, [&](BillableRun& job) {
      if (job.run_key != corrected.run_key) return;
      std::tie(job.end_time, job.walltime_s, job.core_s, job.gpu_s, job.cput_s, job.cput_source) =
          std::tie(run.end_time, run.walltime_s, run.core_s, run.gpu_s, corrected.cput_s,
                   corrected.cput_source);
      job.finished = true;
      const Charge charge = charge_for(job, policy_);
      charged = RunCharge{charge, workings_of(charge, &job, policy_)};
    });
  }
  if (!charged) return std::nullopt;
  std::vector<std::string> amounts;
  for (const auto& [unit, amount] : amounts_of(charged->charge, policy_)) {
    amounts.push_back(fmt::format(
        "{} {}",
        format_amount(amount, unit == policy_.currency.code ? policy_.currency.decimals : 2),
        unit));
  }
  return RunCost{*charged, fmt::to_string(fmt::join(amounts, ", "))};
}

}  // namespace jobmeter
