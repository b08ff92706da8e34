#include "reconciler/schedulers/slurm/job_prices.h"

#include <algorithm>
#include <tuple>

#include "parsers/values.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kSampleWalltimeS = 3600;

// Slurm tests a job's time limit times this against the cap.
long double minutes_at_start(const JobRequest& job, std::string_view tres,
                             const Controller& controller) {
  const SlurmQos& qos = controller.qos_named(job.qos);
  return static_cast<long double>(tres_count(job, tres)) *
         static_cast<long double>(job.walltime_s) / 60 *
         (qos.factor_counts_at_start ? qos.usage_factor : 1);
}

void find_range(JobPrices& prices, bool among_invented, const Controller& controller) {
  for (const auto& [job, need, is_invented] : prices.jobs) {
    const long double minutes = minutes_at_start(*job, prices.tres, controller);
    if (is_invented != among_invented || need <= kNextToNothing || minutes <= 0) continue;
    const long double price = static_cast<long double>(need.parts) / Cost::kPartsPerUnit / minutes;
    if (prices.cheapest == nullptr || price < prices.least)
      std::tie(prices.cheapest, prices.least) = std::pair(job, price);
    if (price > prices.most) std::tie(prices.dearest, prices.most) = std::pair(job, price);
  }
}

}  // namespace

std::int64_t tres_count(const JobRequest& job, std::string_view tres) {
  if (tres == kGpuTres) return job.gpus;
  const auto logged = job.resources.find(tres);
  return logged == job.resources.end() ? job.cores
                                       : parse_integer(logged->second).value_or(job.cores);
}

std::string kind_of(const JobRequest& job) { return job.queue + '/' + job.qos; }

JobPricer::JobPricer(const Controller& controller, const LimitRequest& request)
    : controller_(controller), request_(request) {
  constexpr std::size_t kMostPendingShapes = 100;
  std::set<std::tuple<std::string, std::string, RequestedResources>> shapes;
  const auto add = [&](JobRequest job) {
    if (!controller.partitions.contains(job.queue) ||
        !shapes.emplace(job.queue, job.qos, job.resources).second)
      return;
    job.cluster = request.cluster;
    if (job.walltime_s <= 0) job.walltime_s = kSampleWalltimeS;
    seen_.push_back(std::move(job));
  };
  for (const PendingJob& pending : controller.pending) {
    if (seen_.size() < kMostPendingShapes) add(pending.request);
  }
  std::ranges::for_each(request.sample_jobs, add);
}

const std::vector<JobRequest>& JobPricer::invented_in(const std::string& qos) {
  constexpr std::int64_t kCores = 64;
  const auto [jobs, is_new] = invented_.try_emplace(qos);
  for (const auto& [name, partition] : controller_.partitions) {
    for (std::int64_t gpus = 0; is_new && gpus <= (partition.has_gpus ? 1 : 0); ++gpus) {
      JobRequest job{.queue = name,
                     .qos = qos,
                     .cluster = request_.cluster,
                     .walltime_s = kSampleWalltimeS,
                     .cores = kCores,
                     .gpus = gpus};
      const auto is_alike = [&](const JobRequest& one) {
        return one.queue == job.queue && one.qos == qos && (one.gpus > 0) == (gpus > 0);
      };
      const double billing =
          kCores * partition.cpu_weight + static_cast<double>(gpus) * partition.gpu_weight;
      job.resources[kBillingTres] = std::to_string(static_cast<std::int64_t>(billing));
      if (std::ranges::none_of(seen_, is_alike)) jobs->second.push_back(std::move(job));
    }
  }
  return jobs->second;
}

JobPrices JobPricer::prices_for(const Budget& budget, const PayerNames& payers,
                                const std::set<std::string>& allowed_qos) {
  JobPrices prices;
  for (const std::string& payer : payers) {
    const auto add = [&](const JobRequest& job, bool is_invented) {
      prices.jobs.push_back({&job, request_.need_of(job, payer, budget.unit), is_invented});
    };
    for (const JobRequest& job : seen_) {
      if (allowed_qos.contains(job.qos) || !controller_.enforced.contains("qos")) add(job, false);
    }
    for (const std::string& qos : allowed_qos) {
      for (const JobRequest& job : invented_in(qos)) add(job, true);
    }
  }
  const auto is_paid_without_gpus = [](const PricedJob& one) {
    return !one.is_free() && one.job->gpus == 0;
  };
  const bool is_for_gpus =
      controller_.tracks_gpus && std::ranges::none_of(prices.jobs, is_paid_without_gpus);
  prices.tres = is_for_gpus ? kGpuTres : kBillingTres;
  find_range(prices, false, controller_);
  if (prices.cheapest == nullptr) find_range(prices, true, controller_);
  return prices;
}

}  // namespace jobmeter
