#include "reconciler/schedulers/slurm/caps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace jobmeter {
namespace {

std::int64_t minutes_in(const TresCounts& counts, const std::string& tres) {
  const auto found = counts.find(tres);
  return found == counts.end() ? 0 : found->second;
}

// What a cap would do to a job that names no time limit, if that is any harm.
std::string harm_of_cap(const Association& top, const BudgetCase& one) {
  std::vector<const Association*> all;
  top.add_with_all_below(all);
  // Each QOS, and whether its user has a MaxWall.
  std::set<std::pair<std::string, bool>> choices;
  for (const Association* each : all) {
    if (!each->children.empty()) continue;
    for (const std::string& qos : each->qos(one.request.own).allowed)
      choices.emplace(qos, each->has_max_wall);
  }
  for (const auto& [name, partition] : one.controller.partitions) {
    if (partition.has_default_time) continue;
    const SlurmQos& of_partition = one.controller.qos_named(partition.qos);
    for (const auto& [qos_name, has_max_wall] : choices) {
      const SlurmQos& qos = one.controller.qos_named(qos_name);
      if (qos.denies_on_limit || of_partition.denies_on_limit) {
        return fmt::format(
            "under the QOS {}, which has DenyOnLimit, a cap would become the time limit of a job "
            "that names none. Give the partition {} a DefaultTime",
            qos.denies_on_limit ? qos_name : partition.qos, name);
      }
      if (!partition.has_max_time && !has_max_wall && !qos.has_max_wall &&
          !of_partition.has_max_wall)
        return fmt::format(
            "a job that names no time limit would never start under a cap. Give the partition {} "
            "a DefaultTime or a MaxTime",
            name);
    }
  }
  return "";
}

}  // namespace

std::string obstacle_to_cap(const Association& top, const BudgetCase& one) {
  const std::string cap = setting_for(kCapSetting, one.prices.tres);
  if (!one.controller.enforced.contains("safe"))
    return "a cap would end running jobs. Add `safe` to AccountingStorageEnforce in slurm.conf";
  if (!one.controller.counts_usage)
    return "Slurm counts no use. Set PriorityType=priority/multifactor in slurm.conf";
  if (!one.may_write(top, cap))
    return fmt::format(
        "the site has set {} itself. Clear that, or import it with `payer sync --grants`", cap);
  if (one.prices.cheapest == nullptr)
    return fmt::format("a job's charge in {} does not follow from its {} and its time",
                       one.budget.unit, one.prices.tres);
  if (!top.used_minutes.contains(one.prices.tres)) return "sshare does not show its use";
  return harm_of_cap(top, one);
}

// Slurm reserves for running jobs itself, and the budgets have done so too. So Slurm's share is
// given back. It adds their use only now and then, and holds that much more until it does.
CapSizer::CapSizer(const LimitRequest& request, const Controller& controller,
                   const Associations& associations) {
  for (const JobRequest& job : request.running_jobs) {
    const std::int64_t elapsed_s = std::max<std::int64_t>(request.now - job.time, 0);
    const std::int64_t ahead_s =
        job.walltime_s > 0 ? std::max<std::int64_t>(job.walltime_s - elapsed_s, 0) : INT32_MAX;
    const std::int64_t uncounted_s = std::min(elapsed_s, 2 * controller.usage_period_s);
    const double minutes = static_cast<double>(ahead_s + uncounted_s) / 60 *
                           controller.qos_named(job.qos).usage_factor;
    for (const Association* one = associations.of_job({job.account, job.user, job.queue});
         one != nullptr; one = one->parent) {
      for (const char* tres : {kBillingTres, kGpuTres})
        reserved_minutes_[{one, tres}] += minutes * static_cast<double>(tres_count(job, tres));
    }
  }
}

WantedValue CapSizer::cap_for(const Association& top, const BudgetCase& one, bool has_waiting_job) {
  constexpr long double kMostMinutes = 1e15;
  const std::string& tres = one.prices.tres;
  const std::int64_t running = minutes_in(top.running_minutes, tres);
  const long double available =
      static_cast<long double>(one.budget.available.parts) / Cost::kPartsPerUnit / one.prices.least;
  const long double reserved = std::min<long double>(running, reserved_minutes_[{&top, tres}]);
  // Slurm rounds its usage and what running jobs hold, which must not hold back a job that just
  // fits.
  const std::int64_t rounding = running > 0 && !one.budget.is_spent() ? 1 : 0;
  const auto wished = static_cast<std::int64_t>(
      std::ceil(std::clamp(available + reserved, 0.0L, kMostMinutes) - 1e-6L));
  // Never below what running jobs hold, so that they would outlive the cap even without `safe`.
  const std::int64_t room = std::max(running, wished + 2 * rounding);
  // With no room, the cap can stay as it is while Slurm's usage decays. Under 0, even jobs that
  // use no minutes would wait.
  const bool has_costless_qos = std::ranges::any_of(one.controller.qos, [](const auto& qos) {
    return qos.second.usage_factor == 0 && qos.second.factor_counts_at_start;
  });
  const std::int64_t minutes =
      room > 0 ? minutes_in(top.used_minutes, tres) + room : (has_costless_qos ? 1 : 0);
  const std::int64_t leeway = (room - running) / 100;
  return {std::to_string(minutes), (has_waiting_job ? 0 : leeway) + rounding,
          leeway + (room > 0 ? 1 : 0)};
}

}  // namespace jobmeter
