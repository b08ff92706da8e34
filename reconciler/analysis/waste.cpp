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

std::optional<double> idle_memory_gb_s(const Waste& waste, std::int64_t walltime_s) {
  if (!waste.idle_memory_bytes) return std::nullopt;
  return static_cast<double>(*waste.idle_memory_bytes) / (1 << 30) *
         static_cast<double>(walltime_s);
}

double weight_of_waste(double idle_core_s, double idle_gpu_s, double idle_memory_gb_s) {
  return idle_core_s + 16 * idle_gpu_s + idle_memory_gb_s / 4;
}

double weight_of_waste(const Waste& waste, std::int64_t walltime_s) {
  return weight_of_waste(or_zero(waste.idle_core_s), or_zero(waste.idle_gpu_s),
                         idle_memory_gb_s(waste, walltime_s).value_or(0));
}

WasteSums waste_sums_of(const ReportedRun& run, const std::optional<Waste>& waste,
                        const WasteRule& rule) {
  WasteSums sums;
  if (!is_to_be_judged(run)) return sums;
  if (rule.looks_at(Wasted::kCores) && (run.is_in_doubt() || !has_sure_cput(run)))
    sums.unjudged_cores = 1;
  if (rule.looks_at(Wasted::kGpus) && run.gpu_s > 0 && !run.gpu_busy_s) sums.unjudged_gpus = 1;
  if (rule.looks_at(Wasted::kMemory) && may_waste_memory_unseen(run, rule))
    sums.unjudged_memory = 1;
  if (!waste) return sums;
  sums.runs = 1;
  sums.idle_core_s = or_zero(waste->idle_core_s);
  sums.idle_gpu_s = or_zero(waste->idle_gpu_s);
  sums.idle_memory_gb_s = idle_memory_gb_s(*waste, run.walltime_s).value_or(0);
  return sums;
}

std::string explain_waste(const WasteSums& sums, const WasteRule& rule, const std::string& cost) {
  std::vector<std::string> idle;
  for (const auto& [seconds, unit] :
       {std::pair{sums.idle_core_s, "core"}, std::pair{sums.idle_gpu_s, "GPU"},
        std::pair{sums.idle_memory_gb_s, "GB"}}) {
    if (seconds > 0)
      idle.push_back(fmt::format("{:.1f} {} hours", seconds / kSecondsPerHour, unit));
  }
  std::string text =
      fmt::format("{} of ten minutes or more used under {}% of the {} held.",
                  sums.runs == 0 ? "No run" : counted(sums.runs, "run"), rule.below_percent,
                  rule.only == Wasted::kGpus ? "GPUs"
                  : rule.only                ? name_of(*rule.only)
                                             : "cores, GPUs or memory");
  if (!idle.empty()) text += fmt::format(" Left idle: {}.", fmt::join(idle, ", "));
  if (!cost.empty()) text += fmt::format(" That part was charged {}.", cost);
  if (sums.unjudged_cores > 0) {
    text += fmt::format(" Cores not judged, as the CPU time is unknown, estimated or in doubt: {}.",
                        counted(sums.unjudged_cores, "run"));
  }
  if (sums.unjudged_gpus > 0) {
    text += fmt::format(" GPUs not judged, as their use was not measured: {}.",
                        counted(sums.unjudged_gpus, "run"));
  }
  if (sums.unjudged_memory > 0) {
    text += fmt::format(" Memory not judged, as what the whole job needed is not known: {}.",
                        counted(sums.unjudged_memory, "run"));
  }
  return text;
}

}  // namespace jobmeter
