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

// Of one GPU, or of all that a run has.
struct GpuShare {
  std::optional<std::int64_t> percent;
  std::optional<std::int64_t> bytes;
};

GpuShare share_of_gpu(const HardwareState& state, const std::string& key,
                      const HardwareReading& reading, const std::string& gpu) {
  const auto found = reading.gpus.gpu_use.find(gpu);
  if (found == reading.gpus.gpu_use.end()) return {};
  const GpuUse& use = found->second;
  GpuShare share{.percent = use.percent.whole, .bytes = use.bytes.whole};
  if (is_shared_gpu(state, key, reading, gpu, use)) {
    share = {.percent = part_of_shared_gpu(use.percent, key, reading),
             .bytes = part_of_shared_gpu(use.bytes, key, reading)};
  }
  if (share.percent > 100) share.percent = 100;  // Processes that run side by side add up to more.
  return share;
}

void add_if_both_known(std::optional<std::int64_t>& sum, std::optional<std::int64_t> part) {
  sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
}

void note_gpu_share(const GpuShare& share, std::int64_t msec, std::int64_t& busy_usec,
                    SampledTime& busy_seen, std::int64_t& peak_bytes, SampledTime& memory_seen) {
  peak_bytes = std::max(peak_bytes, share.bytes.value_or(0));
  if (msec > kLongestStretchMsec) return;
  if (share.percent) {
    busy_usec += *share.percent * msec * 10;
    busy_seen.add(msec);
  }
  if (share.bytes) memory_seen.add(msec);
}

// A stretch of which nothing is known ends an idle time, as work does.
void note_idleness(std::optional<std::int64_t>& idle_msec, std::int64_t msec,
                   std::optional<bool> is_idle) {
  idle_msec = is_idle ? std::optional(*is_idle ? idle_msec.value_or(0) + msec : 0) : std::nullopt;
}

// Returns the percents of the run's GPUs added up, if each is known.
std::optional<std::int64_t> note_gpus(HardwareState& state, const std::string& key,
                                      const HardwareReading& reading, std::int64_t msec) {
  RunHistory& run = state.runs.at(key);
  if (run.gpus.empty()) return std::nullopt;
  UsageHistory& usage = run.usage;
  GpuShare all{.percent = 0, .bytes = 0};
  for (const std::string& gpu : run.gpus) {
    const GpuShare share = share_of_gpu(state, key, reading, gpu);
    GpuHistory& one = usage.each_gpu[gpu];
    note_gpu_share(share, msec, one.busy_usec, one.busy_seen, one.peak_bytes, one.memory_seen);
    const bool is_known = share.percent && msec <= kLongestStretchMsec;
    note_idleness(one.idle_msec, msec,
                  is_known ? std::optional(*share.percent <= kIdleGpuPercent) : std::nullopt);
    add_if_both_known(all.percent, share.percent);
    add_if_both_known(all.bytes, share.bytes);
  }
  note_gpu_share(all, msec, usage.gpu_busy_usec, usage.gpu_busy_seen, usage.peak_gpu_bytes,
                 usage.gpu_memory_seen);
  return all.percent;
}

bool covers_most_of(const SampledTime& seen, std::int64_t length_msec) {
  return seen.samples >= kFewestGpuSamples && seen.msec > 0 && 3 * seen.msec >= 2 * length_msec;
}

// The mean of the samples stands for the rest, such as the time after the last of them.
std::optional<std::int64_t> busy_over(std::int64_t length_msec, std::int64_t busy_usec,
                                      const SampledTime& seen) {
  if (!covers_most_of(seen, length_msec)) return std::nullopt;
  return static_cast<std::int64_t>(__int128{busy_usec} * length_msec / seen.msec);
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
  const std::int64_t used_usec = cpu_usec - run.usage.cpu_usec;  // Below 0 if a cgroup was lost.
  note_idleness(
      run.usage.cpu_idle_msec, msec,
      used_usec >= 0 ? std::optional(used_usec < kIdleNodePercentOfCpu * msec * 10) : std::nullopt);
  Stretch stretch{.gpu_percent = note_gpus(state, key, reading, msec), .cpu_mhz = mhz};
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
  figures.gpu_busy_usec = busy_over(length_msec, usage.gpu_busy_usec, usage.gpu_busy_seen);
  if (covers_most_of(usage.gpu_memory_seen, length_msec)) {
    figures.peak_gpu_memory_bytes = usage.peak_gpu_bytes;
  }
  if (!usage.gpu_models.empty()) {
    figures.gpu_model = fmt::to_string(fmt::join(usage.gpu_models, ","));
  }
  for (const auto& [gpu, use] : usage.each_gpu) {
    OneGpu one{.gpu = gpu, .busy_usec = busy_over(length_msec, use.busy_usec, use.busy_seen)};
    if (covers_most_of(use.memory_seen, length_msec)) one.peak_memory_bytes = use.peak_bytes;
    if (one.busy_usec || one.peak_memory_bytes) figures.each_gpu.push_back(std::move(one));
  }
}

void describe_idle_times(const RunHistory& run, NodeHardware& figures) {
  const UsageHistory& usage = run.usage;
  if (usage.cpu_idle_msec) figures.cpu_idle_s = *usage.cpu_idle_msec / 1000;
  std::optional<std::int64_t> longest_msec;
  bool all_are_known = true;
  for (const auto& [gpu, use] : usage.each_gpu) {
    longest_msec = std::max(longest_msec, use.idle_msec);
    all_are_known = all_are_known && use.idle_msec;
  }
  // That no GPU is idle can be said only if all are known.
  if (longest_msec > 0 || (longest_msec && all_are_known))
    figures.gpu_idle_s = *longest_msec / 1000;
}

}  // namespace jobmeter::node
