#include "reconciler/analysis/waste.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/units.h"
#include "reconciler/model/wording.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kShortestWastefulS = 600;

// Only for the order of the list: a GPU weighs as 16 cores, and 4 GB as one.
double weight_of_waste(const WastefulRun& run) {
  return run.idle_core_s.value_or(0) + 16 * run.idle_gpu_s.value_or(0) +
         run.idle_memory_gb_s.value_or(0) / 4;
}

bool wastes_more(const WastefulRun& one, const WastefulRun& other) {
  const double lead = weight_of_waste(one) - weight_of_waste(other);
  return lead != 0 ? lead > 0 : one.run_key < other.run_key;
}

bool has_sure_cput(const ReportedRun& run) {
  return run.occupied_core_s && run.cput_s &&
         (run.cput_source == Evidence::kMeasured ||
          (run.cput_source == Evidence::kLogged &&
           (run.diagnosis == Diagnosis::kOk || run.diagnosis == Diagnosis::kIdle)));
}

}  // namespace

std::string WastefulRun::wasted() const {
  std::vector<std::string> kinds;
  if (idle_core_s) kinds.emplace_back(name_of(Wasted::kCores));
  if (idle_gpu_s) kinds.emplace_back(name_of(Wasted::kGpus));
  if (idle_memory_gb_s) kinds.emplace_back(name_of(Wasted::kMemory));
  return fmt::to_string(fmt::join(kinds, ","));
}

bool WasteFinder::is_little(std::int64_t used, std::int64_t given) const {
  return __int128{used} * 100 < __int128{given} * below_percent_;
}

std::optional<double> WasteFinder::idle_core_s(const ReportedRun& run) const {
  if (!looks_at(Wasted::kCores) || !has_sure_cput(run)) return std::nullopt;
  const std::int64_t usable_s = run.usable_s(*run.occupied_core_s);
  if (!is_little(*run.cput_s, usable_s)) return std::nullopt;
  // Cores that feed busy GPUs are rightly idle.
  if (run.gpu_s > 0 && run.gpu_busy_s && !is_little(*run.gpu_busy_s, *run.gpu_s))
    return std::nullopt;
  return static_cast<double>(usable_s - *run.cput_s);
}

std::optional<double> WasteFinder::idle_gpu_s(const ReportedRun& run) const {
  if (!looks_at(Wasted::kGpus) || !run.gpu_s || !run.gpu_busy_s ||
      !is_little(*run.gpu_busy_s, *run.gpu_s))
    return std::nullopt;
  return static_cast<double>(*run.gpu_s - *run.gpu_busy_s);
}

std::optional<double> WasteFinder::idle_memory_gb_s(const ReportedRun& run) const {
  if (!looks_at(Wasted::kMemory) || !run.memory_bytes || !run.needed_memory_bytes ||
      !is_little(*run.needed_memory_bytes, *run.memory_bytes))
    return std::nullopt;
  return static_cast<double>(*run.memory_bytes - *run.needed_memory_bytes) / (1 << 30) *
         static_cast<double>(run.walltime_s);
}

// It held enough to waste, and no peak that is sure shows that it did or that it did not.
bool WasteFinder::may_waste_memory_unseen(const ReportedRun& run) const {
  constexpr std::int64_t kLeastSpareBytesPerNode = std::int64_t{4} << 30;
  const std::int64_t given = run.memory_bytes.value_or(0);
  const std::int64_t peak = run.peak_memory_bytes.value_or(0);
  const bool is_judged = run.needed_memory_bytes || (run.outcome == Outcome::kCompleted &&
                                                     run.peak_memory_source == Evidence::kMeasured);
  return looks_at(Wasted::kMemory) && !run.exclusive && !is_judged && is_little(peak, given) &&
         given - peak >= kLeastSpareBytesPerNode * run.node_count.value_or(1);
}

void WasteFinder::add(const ReportedRun& run) {
  if (run.walltime_s < kShortestWastefulS) return;
  if (run.launch_failed) return;  // Not the user's doing.
  if (looks_at(Wasted::kCores) && (run.is_in_doubt() || !has_sure_cput(run))) ++unjudged_;
  if (looks_at(Wasted::kGpus) && run.gpu_s > 0 && !run.gpu_busy_s) ++unwatched_gpus_;
  if (may_waste_memory_unseen(run)) ++unjudged_memory_;
  const auto cores = idle_core_s(run);
  const auto gpus = idle_gpu_s(run);
  const auto memory = idle_memory_gb_s(run);
  if (run.is_in_doubt() || (!cores && !gpus && !memory)) return;
  heap_.push_back({std::string(run.run_key), std::string(run.user), std::string(run.job_name),
                   run.core_count, run.walltime_s, run.occupied_core_s,
                   run.usable_s(run.occupied_core_s.value_or(0)), run.cput_s, run.cput_source,
                   run.cost, cores, gpus, memory});
  ++found_;
  idle_core_s_ += cores.value_or(0);
  idle_gpu_s_ += gpus.value_or(0);
  idle_memory_gb_s_ += memory.value_or(0);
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
  std::string text = fmt::format("{} of ten minutes or more used under {}% of the {} held.",
                                 found_ == 0 ? "No run" : counted(found_, "run"), below_percent_,
                                 only_ == Wasted::kGpus ? "GPUs"
                                 : only_                ? name_of(*only_)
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
