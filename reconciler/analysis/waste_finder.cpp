#include "reconciler/analysis/waste_finder.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {
namespace {

bool wastes_more(const WastefulRun& one, const WastefulRun& other) {
  return one.weight != other.weight ? one.weight > other.weight : one.run_key < other.run_key;
}

}  // namespace

std::string WastefulRun::wasted() const {
  std::vector<std::string> kinds;
  if (waste.idle_core_s) kinds.emplace_back(name_of(Wasted::kCores));
  if (waste.idle_gpu_s) kinds.emplace_back(name_of(Wasted::kGpus));
  if (waste.idle_memory_bytes) kinds.emplace_back(name_of(Wasted::kMemory));
  return fmt::to_string(fmt::join(kinds, ","));
}

void WasteFinder::add(const UsePart& part) {
  if (part.usage.waste.runs == 0) return;
  if (part.run == nullptr) {
    // A sum's parts come one after another.
    if (sums_.empty() || sums_.back().sum_id != part.sum_id) sums_.push_back({0, part.sum_id});
    sums_.back().weight = std::max(sums_.back().weight, part.worst_waste);
    return;
  }
  const ReportedRun& run = *part.run;
  heap_.push_back({std::string(run.run_key), std::string(run.cluster), std::string(run.user),
                   std::string(part.payer), std::string(run.job_name), run.core_count,
                   run.walltime_s, run.cput_s, run.cput_source, part.usage.cost,
                   part.usage.waste.idle_cost, part.waste.value(), part.worst_waste,
                   run.start_time});
  std::ranges::push_heap(heap_, wastes_more);
  if (heap_.size() <= limit_) return;
  std::ranges::pop_heap(heap_, wastes_more);
  heap_.pop_back();
}

std::vector<std::int64_t> WasteFinder::sums_to_open() const {
  std::vector<WorstOfSum> sums = sums_;
  std::ranges::sort(sums, std::greater(), &WorstOfSum::weight);
  std::vector<std::int64_t> ids;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    // Among runs of equal waste, their keys decide.
    if (i >= limit_ && (i == 0 || sums[i].weight < sums[i - 1].weight)) break;
    ids.push_back(sums[i].sum_id);
  }
  return ids;
}

std::vector<WastefulRun> WasteFinder::worst() const {
  std::vector<WastefulRun> runs = heap_;
  std::ranges::sort(runs, wastes_more);
  return runs;
}

}  // namespace jobmeter
