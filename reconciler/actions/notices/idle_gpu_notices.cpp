#include <fmt/format.h>

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/actions/notices/kinds.h"
#include "reconciler/analysis/idle_cost.h"
#include "reconciler/analysis/node_use.h"
#include "reconciler/answers/running_jobs.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/model/wording.h"
#include "reconciler/output/html.h"

namespace jobmeter {
namespace {

struct IdleJob {
  std::string job_id;
  std::string cluster;
  std::string job_name;
  std::string topic;
  std::int64_t idle_s = 0;  // Of its idlest GPU.
  GpuCounts gpus;
  std::int64_t measured_time = 0;
  std::optional<std::int64_t> due_time;
  Worth cost;  // The least that the idle time has cost.
};

// An older total says nothing of now: the job may be at work again, or over.
void take_fresh_totals(IdleJob& job, const CorrectedRun& running, std::int64_t now) {
  constexpr std::int64_t kFreshS = 1800;
  for (const NodeRecord& record : running.records) {
    const std::int64_t time = record.closed_ms / 1000;
    if (time < now - kFreshS || record.hardware.gpu_idle_s <= job.idle_s) continue;
    job.idle_s = *record.hardware.gpu_idle_s;
    job.measured_time = time;
  }
}

// By the rule that `report waste` goes by, for only the time that is known to have been idle.
Worth cost_of_idle_gpus(const IdleJob& job, BillableRun run, const Policy& policy,
                        const std::string& month) {
  Worth worth;
  if (run.gpu_s.value_or(0) == 0) return worth;
  const std::int64_t idle_gpu_s =
      std::min(std::max(job.idle_s, job.gpus.idle * run.walltime_s), *run.gpu_s);
  run.gpu_busy_s = *run.gpu_s - idle_gpu_s;
  const Charge charge = charge_for(run, policy);
  for (const auto& [unit, amount] : amounts_of(charge, policy)) {
    const Cost idle = idle_cost(unit, run, charge, {.idle_gpu_s = idle_gpu_s}, policy);
    worth.add(unit, idle, policy.currency);
    add_if_known(worth.money,
                 value_in(policy.currency.code, idle, unit,
                          list_price(unit, charge.terms.payer_class, month, policy), policy));
  }
  return worth;
}

std::string describe_idle_job(const IdleJob& job, const Outbox& outbox) {
  const Calendar& calendar = outbox.database().calendar();
  const Currency& currency = outbox.policy().currency;
  std::string text = fmt::format(
      "Job {}: at {}, {} had done no work for {}.",
      job_in_words(outbox.database(), job.job_id, job.cluster, job.job_name),
      calendar.date_time(job.measured_time),
      job.gpus.held <= 1
          ? "its GPU"
          : fmt::format("{} of its {} GPUs",
                        job.gpus.idle > 1 ? std::to_string(job.gpus.idle) : "at least 1",
                        job.gpus.held),
      format_duration(job.idle_s));
  if (!job.cost.is_nothing(currency))
    text += fmt::format(" So far, that has cost at least {}.", job.cost.text(currency));
  if (job.due_time > outbox.now())
    text += fmt::format(" It may run until {}.", calendar.date_time(*job.due_time));
  return text;
}

NoticeBody write_idle_gpus(const Outbox& outbox, const Schedulers& schedulers,
                           const std::string& user, const std::vector<IdleJob>& jobs) {
  constexpr std::size_t kMostNamed = 5;
  const IdleJob& first = jobs.front();
  const bool is_one = jobs.size() == 1;
  NoticeBody body{.subject = is_one ? fmt::format("Your job {} leaves a GPU idle", first.job_id)
                                    : fmt::format("{} of your jobs leave GPUs idle", jobs.size()),
                  .page = is_one ? fmt::format("/jobs/{}?cluster={}", url_encoded(first.job_id),
                                               url_encoded(first.cluster))
                                 : "/jobs?running=1&user=" + url_encoded(user),
                  .command = is_one ? "jobmeter job " + shell_word(first.job_id)
                                    : "jobmeter jobs --running --user " + shell_word(user),
                  .facts = {{"user", user}}};
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const IdleJob& job = jobs[i];
    if (is_one) body.text.paragraph(describe_idle_job(job, outbox));
    if (!is_one && i < kMostNamed) body.text.list_item(describe_idle_job(job, outbox));
    body.facts["jobs"].push_back({{"job_id", job.job_id},
                                  {"cluster", job.cluster},
                                  {"gpu_idle_s", job.idle_s},
                                  {"idle_cost", job.cost.facts(outbox.policy().currency)}});
  }
  body.text.count_the_rest(jobs.size(), kMostNamed);
  const std::vector<Cluster> clusters = outbox.database().clusters();
  const Cluster& cluster = *std::ranges::find(clusters, first.cluster, &Cluster::name);
  body.text.paragraph(fmt::format(
      "Nobody else can use a GPU while a job holds it. Check that the program finds all its GPUs. "
      "If it hangs or has finished, end the job with `{} {}`. Next time, ask only for the GPUs "
      "that it uses.",
      scheduler_named(schedulers, cluster.scheduler).words.cancel, shell_word(first.job_id)));
  if (first.cost.values_units()) body.text.paragraph(kUnitsValuedNote);
  return body;
}

}  // namespace

void offer_idle_gpus(Outbox& outbox, const NoticeRule& rule, const Schedulers& schedulers) {
  const std::int64_t now = outbox.now();
  const Calendar& calendar = outbox.database().calendar();
  const std::string month = calendar.month(now);
  std::map<std::string, std::vector<IdleJob>> by_user;
  for_each_job_as_measured(
      outbox.database(), now, [&](const ReportedRun& priced, const CorrectedRun& running) {
        const Run& run = running.run;
        IdleJob job{run.job_id, running.cluster, run.job_name};
        take_fresh_totals(job, running, now);
        if (job.idle_s < rule.minutes * 60 || running.is_overdue || run.suspension.after_running_s)
          return;
        // An array is told of once, and not again for each task that starts. Ids wrap, but slowly.
        job.topic = is_task(run.job_id)
                        ? fmt::format("array {} on {} in {}", submission_number(run.job_id),
                                      running.cluster,
                                      calendar.month(run.submit_time.value_or(run.start_time)))
                        : running.run_key;
        if (outbox.was_told(rule, job.topic, "", run.user)) return;
        job.gpus = count_gpus(running);
        job.due_time = running.due_time;
        job.cost = cost_of_idle_gpus(job, priced, outbox.policy(), month);
        by_user[run.user].push_back(std::move(job));
      });
  for (auto& entry : by_user) {
    std::vector<IdleJob>& jobs = entry.second;
    std::ranges::stable_sort(jobs, std::greater(), &IdleJob::idle_s);
    NoticeHead head{{.user = entry.first}, {}, {entry.first}};
    for (const IdleJob& job : jobs) head.topics.push_back(job.topic);
    outbox.offer(rule, head,
                 [&] { return write_idle_gpus(outbox, schedulers, entry.first, jobs); });
  }
}

}  // namespace jobmeter
