#include "mom_hook/hardware/usage.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter::node {
namespace {

// A sample says nothing of a longer time before it.
constexpr std::int64_t kLongestStretchMsec = 300'000;
constexpr std::int64_t kFewestGpuSamples = 3;
constexpr std::int64_t kMebibyte = 1 << 20;

// CPU times are read after the meters, which may be slow.
std::int64_t end_of_reading(const HardwareReading& reading) {
  return std::max(
      {reading.taken_at, reading.gpus.ended_usec, reading.meter ? reading.meter->ended_usec : 0});
}

std::int64_t msec_since_last(const UsageHistory& usage, const HardwareReading& reading) {
  if (!usage.opened_at) return 0;
  return (end_of_reading(reading) - *usage.opened_at) / 1000 - usage.timeline.length_msec;
}

// Adds what counters show to what was seen.
void add_stretch(RunHistory& run, std::int64_t msec, std::optional<std::int64_t> cpu_usec,
                 Stretch stretch) {
  UsageHistory& usage = run.usage;
  if (cpu_usec >= usage.cpu_usec) {
    stretch.cpu_percent = (*cpu_usec - usage.cpu_usec + 5 * msec) / (10 * msec);
  }
  if (const std::int64_t usec = run.energy.metered_usec - usage.metered_usec; usec > 0) {
    const std::int64_t microjoules = run.energy.node_uj - usage.node_uj;
    if (microjoules > 0) stretch.power_w = (microjoules + usec / 2) / usec;
  }
  usage.cpu_usec = cpu_usec.value_or(usage.cpu_usec);
  usage.node_uj = run.energy.node_uj;
  usage.metered_usec = run.energy.metered_usec;
  extend_timeline(usage.timeline, msec, msec <= kLongestStretchMsec ? stretch : Stretch());
}

// The key of the run that the process belongs to, if any.
const std::string* run_of_process(const HardwareReading& reading, pid_t process) {
  for (const auto& [key, placement] : reading.placements) {
    if (placement.processes.contains(process)) return &key;
  }
  return nullptr;
}

// Another run holds the GPU too, or works on it without holding it.
bool is_shared_gpu(const HardwareState& state, const std::string& key,
                   const HardwareReading& reading, const std::string& gpu, const GpuUse& use) {
  for (const auto& [other, run] : state.runs) {
    if (other != key && run.gpus.contains(gpu)) return true;
  }
  for (const GpuAmount* amount : {&use.percent, &use.bytes}) {
    if (!amount->by_process) continue;
    for (const auto& [process, part] : *amount->by_process) {
      const std::string* owner = run_of_process(reading, process);
      if (owner != nullptr && *owner != key) return true;
    }
  }
  return false;
}

// A process of no run, such as an MPS server or one that has just ended, may have worked for any.
std::optional<std::int64_t> part_of_shared_gpu(const GpuAmount& amount, const std::string& key,
                                               const HardwareReading& reading) {
  if (amount.whole == 0) return 0;
  if (!amount.by_process) return std::nullopt;
  std::int64_t own = 0;
  bool any_named = false;
  for (const auto& [process, part] : *amount.by_process) {
    if (part == 0) continue;
    const std::string* owner = run_of_process(reading, process);
    if (owner == nullptr) return std::nullopt;
    if (*owner == key) own += part;
    any_named = true;
  }
  if (!any_named) return std::nullopt;
  return own;
}

struct GpuTotals {
  std::optional<std::int64_t> percent = 0;
  std::optional<std::int64_t> bytes = 0;
};

void add_if_both_known(std::optional<std::int64_t>& sum, std::optional<std::int64_t> part) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
}

// Each total is known only if it is for all of the run's GPUs.
GpuTotals gpu_totals_of(const HardwareState& state, const std::string& key,
                        const HardwareReading& reading) {
  const GpuTotals unknown{.percent = std::nullopt, .bytes = std::nullopt};
  const RunHistory& run = state.runs.at(key);
  GpuTotals totals = run.gpus.empty() ? unknown : GpuTotals();
  for (const std::string& gpu : run.gpus) {
    const auto found = reading.gpus.gpu_use.find(gpu);
    if (found == reading.gpus.gpu_use.end()) {
      totals = unknown;
      break;
    }
    const GpuUse& use = found->second;
    const bool is_shared = is_shared_gpu(state, key, reading, gpu, use);
    auto percent = is_shared ? part_of_shared_gpu(use.percent, key, reading) : use.percent.whole;
    if (percent > 100) percent = 100;  // Processes that run side by side add up to more.
    add_if_both_known(totals.percent, percent);
    add_if_both_known(totals.bytes,
                      is_shared ? part_of_shared_gpu(use.bytes, key, reading) : use.bytes.whole);
  }
  return totals;
}

void note_gpu_totals(UsageHistory& usage, const GpuTotals& totals, std::int64_t msec) {
  usage.peak_gpu_bytes = std::max(usage.peak_gpu_bytes, totals.bytes.value_or(0));
  if (msec > kLongestStretchMsec) return;
  if (totals.percent) {
    usage.gpu_busy_usec += *totals.percent * msec * 10;
    usage.gpu_busy_seen.add(msec);
  }
  if (totals.bytes) usage.gpu_memory_seen.add(msec);
}

bool covers_most_of(const SampledTime& seen, std::int64_t length_msec) {
  return seen.samples >= kFewestGpuSamples && seen.msec > 0 && 3 * seen.msec >= 2 * length_msec;
}

}  // namespace

void open_usage(RunHistory& run, const HardwareReading& reading) {
  run.usage = {.opened_at = reading.taken_at};
}

void sample_usage(HardwareState& state, const std::string& key, const HardwareReading& reading,
                  std::int64_t cpu_usec, std::optional<std::int64_t> mhz) {
  RunHistory& run = state.runs.at(key);
  for (const auto& [gpu, use] : reading.gpus.gpu_use) {
    if (run.gpus.contains(gpu) && !use.model.empty()) run.usage.gpu_models.insert(use.model);
  }
  const std::int64_t msec = msec_since_last(run.usage, reading);
  if (msec <= 0) return;
  const GpuTotals gpus = gpu_totals_of(state, key, reading);
  note_gpu_totals(run.usage, gpus, msec);
  Stretch stretch{.gpu_percent = gpus.percent, .cpu_mhz = mhz};
  if (const auto bytes = reading.placements.at(key).bytes_now) {
    stretch.memory_mib = (*bytes + kMebibyte - 1) / kMebibyte;
  }
  add_stretch(run, msec, cpu_usec, stretch);
}

void close_usage(RunHistory& run, const HardwareReading& reading,
                 std::optional<std::int64_t> cpu_usec) {
  const std::int64_t msec = msec_since_last(run.usage, reading);
  if (msec > 0) add_stretch(run, msec, cpu_usec, {});
}

void describe_gpu_use(const RunHistory& run, NodeHardware& figures) {
  const UsageHistory& usage = run.usage;
  const std::int64_t length_msec = usage.timeline.length_msec;
  if (covers_most_of(usage.gpu_busy_seen, length_msec)) {
    // The mean of the samples stands for the rest, such as the time after the last of them.
    figures.gpu_busy_usec = static_cast<std::int64_t>(__int128{usage.gpu_busy_usec} * length_msec /
                                                      usage.gpu_busy_seen.msec);
  }
  if (covers_most_of(usage.gpu_memory_seen, length_msec)) {
    figures.peak_gpu_memory_bytes = usage.peak_gpu_bytes;
  }
  if (!usage.gpu_models.empty()) {
    figures.gpu_model = fmt::to_string(fmt::join(usage.gpu_models, ","));
  }
}

}  // namespace jobmeter::node
