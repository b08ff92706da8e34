#include "reconciler/analysis/waste.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/billing/charge.h"
#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kShortestWastefulS = 600;

double or_zero(std::optional<std::int64_t> seconds) {
  return static_cast<double>(seconds.value_or(0));
}

// Only for the order of the list: a GPU weighs as 16 cores, and 4 GB as one.
double weight_of_waste(const WastefulRun& run) {
  return or_zero(run.waste.idle_core_s) + 16 * or_zero(run.waste.idle_gpu_s) +
         run.idle_memory_gb_s().value_or(0) / 4;
}

bool wastes_more(const WastefulRun& one, const WastefulRun& other) {
  const double lead = weight_of_waste(one) - weight_of_waste(other);
  return lead != 0 ? lead > 0 : one.run_key < other.run_key;
}

// A failed launch is not the user's doing.
bool is_to_be_judged(const BillableRun& run) {
  return run.walltime_s >= kShortestWastefulS && !run.launch_failed;
}

bool has_sure_cput(const BillableRun& run) {
  return run.core_s && run.cput_s &&
         (run.cput_source == Evidence::kMeasured ||
          (run.cput_source == Evidence::kLogged &&
           (run.diagnosis == Diagnosis::kOk || run.diagnosis == Diagnosis::kIdle)));
}

// It was given enough to waste, and no sure peak shows whether it did.
bool may_waste_memory_unseen(const ReportedRun& run, const WasteRule& rule) {
  const std::int64_t given = run.memory_bytes.value_or(0);
  const std::int64_t peak = run.peak_memory_bytes.value_or(0);
  return !run.exclusive && !run.needed_memory_bytes && rule.is_little(peak, given) &&
         has_memory_to_spare(given, peak, run.node_count);
}

}  // namespace

bool has_memory_to_spare(std::int64_t given_bytes, std::int64_t needed_bytes,
                         std::optional<std::int64_t> node_count) {
  constexpr __int128 kLeastSpareBytesPerNode = std::int64_t{4} << 30;
  return given_bytes - needed_bytes >= kLeastSpareBytesPerNode * node_count.value_or(1);
}

std::optional<Waste> waste_of(const BillableRun& run, std::optional<std::int64_t> occupied_core_s,
                              const WasteRule& rule) {
  if (!is_to_be_judged(run) || run.is_in_doubt()) return std::nullopt;
  Waste waste{occupied_core_s, run.usable_s(occupied_core_s.value_or(0))};

  const bool gpus_were_watched = run.gpu_s > 0 && run.gpu_busy_s;
  const bool gpus_were_idle = gpus_were_watched && rule.is_little(*run.gpu_busy_s, *run.gpu_s);
  if (rule.looks_at(Wasted::kGpus) && gpus_were_idle)
    waste.idle_gpu_s = *run.gpu_s - *run.gpu_busy_s;
  // Cores that feed busy GPUs are rightly idle.
  if (rule.looks_at(Wasted::kCores) && has_sure_cput(run) &&
      (!gpus_were_watched || gpus_were_idle) && rule.is_little(*run.cput_s, waste.usable_core_s))
    waste.idle_core_s = waste.usable_core_s - *run.cput_s;
  if (rule.looks_at(Wasted::kMemory) && run.memory_bytes && run.needed_memory_bytes &&
      rule.is_little(*run.needed_memory_bytes, *run.memory_bytes) &&
      has_memory_to_spare(*run.memory_bytes, *run.needed_memory_bytes, run.node_count))
    waste.idle_memory_bytes = *run.memory_bytes - *run.needed_memory_bytes;

  if (!waste.idle_core_s && !waste.idle_gpu_s && !waste.idle_memory_bytes) return std::nullopt;
  return waste;
}

RunUse use_of_run(const BillableRun& run, const Policy& policy) {
  return {run.core_s ? std::optional(run.usable_s(*run.core_s)) : std::nullopt,
          waste_of(run, core_s_occupied_by(run, policy))};
}

std::optional<double> WastefulRun::idle_memory_gb_s() const {
  if (!waste.idle_memory_bytes) return std::nullopt;
  return static_cast<double>(*waste.idle_memory_bytes) / (1 << 30) *
         static_cast<double>(walltime_s);
}

std::string WastefulRun::wasted() const {
  std::vector<std::string> kinds;
  if (waste.idle_core_s) kinds.emplace_back(name_of(Wasted::kCores));
  if (waste.idle_gpu_s) kinds.emplace_back(name_of(Wasted::kGpus));
  if (waste.idle_memory_bytes) kinds.emplace_back(name_of(Wasted::kMemory));
  return fmt::to_string(fmt::join(kinds, ","));
}

void WasteFinder::add(const ReportedRun& run) {
  if (!is_to_be_judged(run)) return;
  if (rule_.looks_at(Wasted::kCores) && (run.is_in_doubt() || !has_sure_cput(run))) ++unjudged_;
  if (rule_.looks_at(Wasted::kGpus) && run.gpu_s > 0 && !run.gpu_busy_s) ++unwatched_gpus_;
  if (rule_.looks_at(Wasted::kMemory) && may_waste_memory_unseen(run, rule_)) ++unjudged_memory_;
  const auto waste = waste_of(run, run.occupied_core_s, rule_);
  if (!waste) return;

  heap_.push_back({std::string(run.run_key), std::string(run.user), std::string(run.job_name),
                   run.core_count, run.walltime_s, run.cput_s, run.cput_source, run.cost, *waste});
  ++found_;
  idle_core_s_ += or_zero(waste->idle_core_s);
  idle_gpu_s_ += or_zero(waste->idle_gpu_s);
  idle_memory_gb_s_ += heap_.back().idle_memory_gb_s().value_or(0);
  std::ranges::push_heap(heap_, wastes_more);
  if (heap_.size() <= limit_) return;
  std::ranges::pop_heap(heap_, wastes_more);
  heap_.pop_back();
}

std::vector<WastefulRun> WasteFinder::worst() const {
  std::vector<WastefulRun> runs = heap_;
  std::ranges::sort(runs, wastes_more);
  return runs;
}

std::string WasteFinder::summary() const {
  std::vector<std::string> idle;
  for (const auto& [seconds, unit] :
       {std::pair{idle_core_s_, "core"}, std::pair{idle_gpu_s_, "GPU"},
        std::pair{idle_memory_gb_s_, "GB"}}) {
    if (seconds > 0)
      idle.push_back(fmt::format("{:.1f} {} hours", seconds / kSecondsPerHour, unit));
  }
  std::string text =
      fmt::format("{} of ten minutes or more used under {}% of the {} held.",
                  found_ == 0 ? "No run" : counted(found_, "run"), rule_.below_percent,
                  rule_.only == Wasted::kGpus ? "GPUs"
                  : rule_.only                ? name_of(*rule_.only)
                                              : "cores, GPUs or memory");
  if (!idle.empty()) text += fmt::format(" Left idle: {}.", fmt::join(idle, ", "));
  if (unjudged_ > 0) {
    text += fmt::format(" Cores not judged, as the CPU time is estimated or in doubt: {}.",
                        counted(unjudged_, "run"));
  }
  if (unwatched_gpus_ > 0) {
    text += fmt::format(" GPUs not judged, as their use was not measured: {}.",
                        counted(unwatched_gpus_, "run"));
  }
  if (unjudged_memory_ > 0) {
    text += fmt::format(" Memory not judged, as what the whole job needed is not known: {}.",
                        counted(unjudged_memory_, "run"));
  }
  return text;
}

}  // namespace jobmeter
