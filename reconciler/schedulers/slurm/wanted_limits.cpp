#include "reconciler/schedulers/slurm/wanted_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "parsers/values.h"
#include "reconciler/schedulers/slurm/caps.h"
#include "reconciler/schedulers/slurm/demotion.h"

namespace jobmeter {
namespace {

using PendingByAssociation = std::multimap<const Association*, const PendingJob*>;

// What squeue shows for a job that the setting holds back.
std::string reason_for(const std::string& setting) {
  if (setting == kJobsSetting) return "AssocGrpJobsLimit";
  return fmt::format("AssocGrp{}{}", setting.ends_with(kGpuTres) ? "GRES" : "Billing",
                     setting.starts_with(kCapSetting) ? "Minutes" : "");
}

bool has_job_waiting_for(const std::string& setting, const Association& one,
                         const PendingByAssociation& pending) {
  for (auto [at, end] = pending.equal_range(&one); at != end; ++at) {
    if (at->second->reason == reason_for(setting)) return true;
  }
  return std::ranges::any_of(one.children, [&](const Association* child) {
    return has_job_waiting_for(setting, *child, pending);
  });
}

// Of several budgets on one association, the tightest counts.
bool set_cap(const Association& top, BudgetCase& one, CapSizer& sizer,
             const PendingByAssociation& pending) {
  if (const std::string obstacle = obstacle_to_cap(top, one); !obstacle.empty()) {
    one.note(fmt::format(
        "No cap is written, as {}. Without one, jobs of any size start until nothing is available.",
        obstacle));
    return false;
  }
  const std::string cap = setting_for(kCapSetting, one.prices.tres);
  const WantedValue value = sizer.cap_for(top, one, has_job_waiting_for(cap, top, pending));
  WantedValue& kept = one.wanted.values.try_emplace({top.name, "", cap}, value).first->second;
  if (parse_integer(value.text) < parse_integer(kept.text)) kept = value;
  one.settings.insert(cap);
  return true;
}

// Neither of these settings ends a job that runs.
void stop(const Association& top, BudgetCase& one) {
  for (const std::string& setting :
       {setting_for(kAtOnceSetting, one.prices.tres), std::string(kJobsSetting)}) {
    const bool holds_all = std::ranges::all_of(one.prices.jobs, [&](const PricedJob& priced) {
      return priced.is_free() || one.is_held_by(setting, *priced.job);
    });
    if (!holds_all || !one.may_write(top, setting)) continue;
    one.wanted.values[{top.name, "", setting}] = {"0"};
    one.settings.insert(setting);
    return;
  }
  one.note(
      "Nothing is available, but jobs still start: the site has set GrpTRES and GrpJobs itself, "
      "on the account or on a QOS.");
}

bool is_held(const JobRequest& job, const BudgetCase& one) {
  return std::ranges::any_of(
      one.settings, [&](const std::string& setting) { return one.is_held_by(setting, job); });
}

bool refuse(const BudgetCase& one) {
  if (std::ranges::any_of(one.prices.jobs, [&](const PricedJob& priced) {
        return priced.is_free() && !is_held(*priced.job, one);
      })) {
    one.note(
        fmt::format("Jobs wait and are not refused, as Slurm would also refuse those that cost "
                    "no {}. The submit check can tell them apart.",
                    one.budget.unit));
    return false;
  }
  if (!std::ranges::all_of(
          one.tops, [&](const Association* top) { return one.may_write(*top, kSubmitSetting); })) {
    one.note("Jobs wait and are not refused, as the site has set GrpSubmitJobs itself.");
    return false;
  }
  for (const Association* top : one.tops)
    one.wanted.values[{top->name, "", kSubmitSetting}] = {"0"};
  return true;
}

void note_how_exact(const BudgetCase& one, bool slips_past_cap) {
  const JobPrices& prices = one.prices;
  if (prices.most > prices.least * 1.01L) {
    one.note(fmt::format(
        "The charge in {} is not proportional to {} and time. The cap goes by the cheapest "
        "jobs, in {}, so jobs in {} can start with up to {:.2f} times what is available.",
        one.budget.unit, prices.tres, kind_of(*prices.cheapest), kind_of(*prices.dearest),
        static_cast<double>(prices.most / prices.least)));
  }
  if (one.tops.size() > 1)
    one.note(
        "Several associations draw on one balance. Each is offered all of it, so together they "
        "can overdraw it before the next `enforce`.");
  if (slips_past_cap)
    one.note(
        "Some jobs that pay escape the cap, as their billing is 0 or their QOS has a GrpTRESMins "
        "of its own. They wait only once nothing is available.");
}

void note_free_jobs_held(const BudgetCase& one) {
  const std::string kinds =
      one.free_kinds_where([&](const JobRequest& job) { return is_held(job, one); });
  if (kinds.empty()) return;
  one.note(fmt::format(
      "Jobs in {} that cost no {} are held like the others, as Slurm counts their "
      "{} too. To keep a partition open, give it TRESBillingWeights=CPU=0.",
      kinds, one.budget.unit, one.settings.contains(kJobsSetting) ? "number" : one.prices.tres));
}

void record_waiting(const BudgetCase& one, const std::string& setting, bool refuses,
                    const PendingByAssociation& pending) {
  const Budget& budget = one.budget;
  const std::string reason = reason_for(setting);
  std::int64_t waiting = 0;
  for (const Association* each : one.all) {
    for (auto [at, end] = pending.equal_range(each); at != end; ++at) {
      JobRequest job = at->second->request;
      job.cluster = one.request.cluster;
      // It may wait for another budget of the same association.
      if (at->second->reason == reason &&
          (budget.is_spent() || one.request.need_of(job, one.request.payer_of(each->name.account),
                                                    budget.unit) > budget.available))
        ++waiting;
    }
  }
  const std::string what = !budget.is_spent() ? "a job that needs more than is available waits"
                           : refuses ? "sbatch refuses new jobs with AssocGrpSubmitJobsLimit "
                                       "until more is available. Queued ones wait"
                                     : "jobs wait until more is available";
  one.record(fmt::format("{}, and squeue shows {}", what, reason), reason, waiting);
}

void hold(BudgetCase& one, CapSizer& sizer, const PendingByAssociation& pending) {
  if (!one.controller.enforced.contains("limits")) {
    return one.note(
        "Slurm holds no job to any limit, as AccountingStorageEnforce in slurm.conf lacks "
        "`limits`. Set it to `safe`.");
  }
  const bool is_spent = one.budget.is_spent();
  const std::string cap = setting_for(kCapSetting, one.prices.tres);
  const bool slips_past_cap = std::ranges::any_of(one.prices.jobs, [&](const PricedJob& priced) {
    return !priced.is_free() && !one.is_held_by(cap, *priced.job);
  });
  for (const Association* top : one.tops) {
    const bool is_capped = set_cap(*top, one, sizer, pending);
    if (is_spent && (!is_capped || slips_past_cap)) stop(*top, one);
  }
  if (one.settings.contains(cap)) note_how_exact(one, slips_past_cap);
  const bool refuses = is_spent && one.request.when_spent.refuses && refuse(one);
  if (one.settings.empty()) {
    if (!is_spent) one.record("jobs wait once nothing is available");
    return;
  }
  note_free_jobs_held(one);
  record_waiting(one, one.settings.contains(cap) ? cap : *one.settings.begin(), refuses, pending);
}

}  // namespace

WantedLimits wanted_limits(const LimitRequest& request, const Controller& controller,
                           const Associations& associations, Notes& notes) {
  PendingByAssociation pending;
  for (const PendingJob& job : controller.pending)
    pending.emplace(associations.of_job({job.request.account, job.request.user, job.request.queue}),
                    &job);
  CaseMaker maker(request, controller, associations);
  CapSizer sizer(request, controller, associations);
  WantedLimits wanted;
  std::set<std::tuple<std::string, std::string, std::int64_t>> seen;
  for (const Budget& budget : request.budgets) {
    BudgetCase one = maker.case_of(budget, wanted, notes);
    // The holder of a shared grant comes twice: with those below it, and then alone.
    const bool is_first = seen.emplace(budget.payer, budget.unit, budget.limit_id).second;
    if (!std::ranges::all_of(one.prices.jobs, &PricedJob::is_free)) {
      request.when_spent.qos.empty() ? hold(one, sizer, pending) : demote(one);
    } else if (is_first) {
      one.note(
          fmt::format("No job on {} would draw on this balance in {}, so nothing is set for it.",
                      request.cluster, budget.unit));
    }
  }
  return wanted;
}

}  // namespace jobmeter
