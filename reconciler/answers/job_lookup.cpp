#include "reconciler/answers/job_lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/answers/running_jobs.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/billing/working.h"
#include "reconciler/store/applications.h"
#include "reconciler/store/carbon_factors.h"
#include "reconciler/store/policy.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {
namespace {

// A requeued job may count as submitted when it was requeued, and a task when it was let run.
bool belongs_to(const FoundJob& job, const CorrectedRun& next) {
  constexpr std::int64_t kLongestRequeueS = 3600;
  constexpr std::int64_t kLongestPauseOfArrayS = 30 * kDayS;
  const CorrectedRun& first = job.first();
  const Run& run = next.run;
  const auto identity = [](const CorrectedRun& one) {
    const std::string_view id = one.run.job_id;
    return std::tuple(std::string_view(one.cluster), std::string_view(one.run.user),
                      submission_number(id), id.substr(job_number(id).size()));
  };
  const bool is_other_task = run.job_id != first.run.job_id && run.job_name == first.run.job_name;
  return identity(first) == identity(next) &&
         (run.submit_time == first.run.submit_time ||
          run.submit_time <=
              job.time.end + (is_other_task ? kLongestPauseOfArrayS : kLongestRequeueS));
}

// A task's own id, or what its nodes call it, names that one task.
bool is_task_of(const std::string& id, const Run& run) {
  return is_task(run.job_id) && job_number(run.job_id) != job_number(id) && run.job_id_raw != id;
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
  for (CorrectedRun& running : find_running_jobs(database, id, cluster)) complete(running);
}

JobAnswer look_up_job(const Database& database, const Schedulers& schedulers, const std::string& id,
                      const std::optional<std::string>& cluster, std::int64_t now) {
  const Policy& policy = policy_of(database);
  JobAnswer answer{.names_clusters = database.clusters().size() > 1,
                   .freshness = explain_freshness(database),
                   .values_units = policy.has_price()};
  std::vector<FoundJob>& jobs = answer.jobs;
  std::vector<ChargeSum> sums;
  CostLookup costs(database);
  for_each_run_of_job(database, schedulers, id, cluster, now, [&](CorrectedRun& one) {
    const Run& run = one.run;
    auto job =
        std::ranges::find_if(jobs, [&](const FoundJob& some) { return belongs_to(some, one); });
    if (job == jobs.end()) job = jobs.insert(job, {.time = {run.start_time, run.end_time}});
    sums.resize(jobs.size());
    job->time = {std::min(job->time.begin, run.start_time), std::max(job->time.end, run.end_time)};
    job->is_array = job->is_array || is_task_of(id, run);
    job->is_running = job->is_running || (one.is_running && !one.is_overdue);
    job->tasks.push_back(task_of(one));
    if (is_task(run.job_id))
      costs.add_to(sums.at(static_cast<std::size_t>(job - jobs.begin())), one);
    if (job->is_array && !job->runs.empty()) return job->runs.resize(1);
    const auto factor =
        one.energy ? mean_grams_per_kwh(database, {run.start_time, run.end_time}) : std::nullopt;
    auto cost = costs.of(one);
    job->runs.push_back({std::move(one), std::move(cost), factor});
    check_row_count(database, job->runs.size());
  });
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i].cost = sums[i].text(policy.currency);
  std::ranges::stable_sort(jobs, {}, [](const FoundJob& job) { return job.time.begin; });
  return answer;
}

void ChargeSum::add(const Charge& charge, std::string_view month, const Policy& policy) {
  const std::string& currency = policy.currency.code;
  for (const auto& [unit, amount] : amounts_of(charge, policy)) {
    if (unit == currency) continue;
    units_[std::string(unit)] += amount;
    values_units_ = values_units_ || list_price(unit, charge.terms.payer_class, month, policy);
  }
  add_if_known(money_, value_in(currency, charge, month, policy));
}

std::string ChargeSum::text(const Currency& currency) const {
  std::map<std::string, std::string> amounts;
  for (const auto& [unit, amount] : units_) amounts[unit] = format_amount(amount, 2);
  if (money_ && !values_units_) amounts[currency.code] = format_amount(*money_, currency.decimals);
  std::vector<std::string> parts;
  parts.reserve(amounts.size() + 1);
  for (const auto& [unit, amount] : amounts) parts.push_back(fmt::format("{} {}", amount, unit));
  if (money_ && values_units_) {
    parts.push_back(fmt::format("{} {} before grants", format_amount(*money_, currency.decimals),
                                currency.code));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

CostLookup::CostLookup(const Database& database)
    : database_(database), policy_(policy_of(database)), finder_(database) {}

void CostLookup::with_run(const CorrectedRun& corrected,
                          const std::function<void(const BillableRun&, const Charge&)>& visit) {
  if (policy_.rates.empty() || corrected.is_overdue) return;
  const BillableRun* stored =
      corrected.is_running ? finder_.find_running(corrected.run_key, id_on_nodes(corrected.run))
                           : finder_.find(corrected.run_key);
  if (stored == nullptr) return;
  if (!corrected.is_running) return visit(*stored, charge_for(*stored, policy_));
  BillableRun job = *stored;
  const Run& run = corrected.run;
  std::tie(job.end_time, job.walltime_s, job.core_s, job.gpu_s, job.cput_s, job.cput_source) =
      std::tie(run.end_time, run.walltime_s, run.core_s, run.gpu_s, corrected.cput_s,
               corrected.cput_source);
  job.finished = true;
  visit(job, charge_for(job, policy_));
}

void CostLookup::add_to(ChargeSum& sum, const CorrectedRun& corrected) {
  with_run(corrected, [&](const BillableRun& run, const Charge& charge) {
    sum.add(charge, database_.calendar().month(run.end_time), policy_);
  });
}

std::optional<RunCost> CostLookup::of(const CorrectedRun& corrected) {
  std::optional<RunCost> cost;
  with_run(corrected, [&](const BillableRun& run, const Charge& charge) {
    ChargeSum sum;
    sum.add(charge, database_.calendar().month(run.end_time), policy_);
    cost = {{charge, workings_of(charge, &run, policy_)}, sum.text(policy_.currency)};
  });
  return cost;
}

}  // namespace jobmeter
