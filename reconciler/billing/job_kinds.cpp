#include "reconciler/billing/job_kinds.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "parsers/values.h"

namespace jobmeter {
namespace {

constexpr const char* kBillingResource = "billing";

std::vector<const Formula*> standing_formulas(const Policy& policy) {
  std::vector<const Formula*> formulas;
  for (const Rate& rate : policy.rates) {
    for (const RateCharge& part : rate.charges) {
      if (!rate.removed && rate.item.empty()) formulas.push_back(&part.formula);
    }
  }
  return formulas;
}

// The values of `variable` that formulas tell apart, with one for all the rest if they pay alike.
std::set<std::string> names_in_formulas(std::string_view variable, const Policy& policy) {
  std::set<std::string> names = {kAnyName};
  bool has_pattern = false;
  for (const Formula* formula : standing_formulas(policy)) {
    if (!formula->uses(variable)) continue;
    auto texts = formula->texts();
    texts ? names.merge(*texts) : void(has_pattern = true);
  }
  if (has_pattern) names.erase(kAnyName);
  return names;
}

JobRequest with_gpus(JobRequest job, std::int64_t gpus) {
  if (job.gpus == gpus) return job;
  job.gpus = gpus;
  if (gpus == 0) job.gpu_type.clear();
  std::erase_if(job.resources, [](const auto& one) { return one.first.starts_with("gres/gpu"); });
  return job;
}

// Its memory, GPUs and billing grow with its cores.
JobRequest resized(const JobRequest& sample, FreeSize size) {
  const auto scaled = [&](std::int64_t count) {
    const __int128 exact = __int128{count} * size.cores / sample.cores;
    return count == 0 ? 0 : static_cast<std::int64_t>(std::clamp<__int128>(exact, 1, INT64_MAX));
  };
  JobRequest job = with_gpus(sample, scaled(sample.gpus));
  job.walltime_s = size.minutes * 60;
  job.cores = size.cores;
  job.nodes = scaled(sample.nodes);
  job.memory_bytes = scaled(sample.memory_bytes);
  for (const char* implied : {"cpu", "node", "mem"}) job.resources.erase(implied);
  if (const auto billing = job.resources.find(kBillingResource); billing != job.resources.end())
    billing->second = std::to_string(scaled(parse_integer(billing->second).value_or(0)));
  return job;
}

// `low` passes the test.
std::int64_t largest_where(std::int64_t low, std::int64_t high,
                           const std::function<bool(std::int64_t)>& test) {
  if (test(high)) return high;
  while (high - low > 1) {
    const std::int64_t middle = low + (high - low) / 2;
    (test(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

bool rates_use(std::string_view variable, const Policy& policy) {
  return std::ranges::any_of(standing_formulas(policy),
                             [&](const Formula* one) { return one->uses(variable); });
}

bool may_be_free_if_reserved(const Policy& policy, std::string_view cluster, std::int64_t time) {
  return charges_reservations_whole(policy.rates, cluster, time) ||
         rates_use("reservation", policy);
}

std::vector<JobKind> kinds_of_job(const std::vector<JobRequest>& samples, const Policy& policy) {
  // Each queue has weights of its own, which only its own runs show.
  const bool uses_weights = std::ranges::any_of(standing_formulas(policy), [](const Formula* one) {
    return one->resources().contains(kBillingResource);
  });
  std::set<std::string> queues = names_in_formulas("queue", policy);
  for (const Rate& rate : policy.rates) {
    if (!rate.removed && !rate.queue.empty()) queues.insert(rate.queue);
  }
  std::set<std::pair<std::string, std::string>> pairs;
  for (const JobRequest& job : samples) {
    queues.insert(job.queue);
    pairs.emplace(job.queue, job.qos);
  }
  for (const std::string& qos : names_in_formulas("qos", policy)) {
    for (const std::string& queue : queues) pairs.emplace(queue, qos);
  }
  std::vector<JobKind> kinds;
  for (const auto& pair : pairs) {
    for (const bool has_gpus : {false, true}) {
      const auto likeness = [&](const JobRequest& job) {
        return std::tuple(job.queue == pair.first, (job.gpus > 0) == has_gpus,
                          job.qos == pair.second, job.cores);
      };
      const auto best = std::ranges::max_element(samples, {}, likeness);
      if (best == samples.end()) continue;
      const auto [same_queue, same_device, same_qos, cores] = likeness(*best);
      if (uses_weights && !(same_queue && (same_device || has_gpus))) continue;
      JobRequest sample = with_gpus(*best, has_gpus ? std::max<std::int64_t>(best->gpus, 1) : 0);
      std::tie(sample.queue, sample.qos) = pair;
      kinds.push_back(
          {pair.first, pair.second, has_gpus, sample, same_queue && same_device && same_qos});
    }
  }
  return kinds;
}

std::vector<FreeSize> free_sizes_of(const JobRequest& sample,
                                    const std::function<bool(const JobRequest&)>& pays) {
  constexpr std::size_t kMostSizes = 4;
  const auto is_free = [&](std::int64_t cores, std::int64_t minutes) {
    return !pays(resized(sample, {cores, minutes}));
  };
  std::vector<FreeSize> sizes;
  for (std::int64_t cores = 1;
       sizes.size() < kMostSizes && cores <= kAnySize.cores && is_free(cores, 1); ++cores) {
    const std::int64_t minutes =
        largest_where(1, kAnySize.minutes, [&](std::int64_t one) { return is_free(cores, one); });
    // The last one takes in all that are left, so that no free job is refused.
    const std::int64_t tried_minutes = sizes.size() + 1 < kMostSizes ? minutes : 1;
    cores = largest_where(cores, kAnySize.cores,
                          [&](std::int64_t one) { return is_free(one, tried_minutes); });
    sizes.push_back({cores, minutes});
  }
  return sizes;
}

}  // namespace jobmeter
