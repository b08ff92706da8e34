#include "mom_hook/hardware/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mom_hook/hardware/health.h"
#include "mom_hook/hardware/usage.h"
#include "mom_hook/meters/gpu_names.h"

namespace jobmeter::node {
namespace {

// The runs that a reboot ended are closed from their running totals.
void start_new_boot(HardwareState& state, const std::string& boot_id) {
  state.runs.clear();
  const NodeEnergy& energy = state.node.energy;
  state.node = {.boot_id = boot_id,
                .energy = {.meter = energy.meter, .learned_idle_uw = energy.learned_idle_uw}};
}

void note_node(HardwareState& state, const HardwareReading& reading) {
  if (state.node.boot_id != reading.boot_id) start_new_boot(state, reading.boot_id);
  if (reading.facts) {
    state.node.facts = *reading.facts;
    state.node.facts_read_at = reading.taken_at;
  }
}

// A hook may have been killed before it could close its run here.
void forget_ended_runs(HardwareState& state, const CpuTimeByRun& cpu) {
  std::erase_if(state.runs, [&](const auto& entry) { return !cpu.contains(entry.first); });
}

// So that the next reading need not look at the runs.
void note_open_runs_and_gpus(HardwareState& state) {
  NodeHistory& node = state.node;
  node.open_runs = std::ssize(state.runs);
  node.gpus_held.clear();
  for (const auto& [key, run] : state.runs) node.gpus_held.insert(run.gpus.begin(), run.gpus.end());
  std::erase_if(node.gpu_baselines,
                [&](const auto& entry) { return !node.gpus_held.contains(entry.first); });
}

void add_cpus(std::string& list, CpuSet cpus) {
  cpus.merge(parse_cpu_list(list));
  list = format_cpu_list(cpus);
}

void keep_lowest(std::optional<std::int64_t>& lowest, std::optional<std::int64_t> value) {
  if (value) lowest = std::min(*value, lowest.value_or(*value));
}

const Placement* find_placement(const HardwareReading& reading, const std::string& key) {
  const auto found = reading.placements.find(reading.is_sample ? key : "");
  return found == reading.placements.end() ? nullptr : &found->second;
}

void note_placement(RunHistory& run, const NodeFacts& facts, const Placement* now) {
  if (now == nullptr) return;
  keep_lowest(run.limit_mhz, facts.limit_mhz);
  keep_lowest(run.power_limit_w, facts.power_limit_w);
  add_cpus(run.cpus_allowed, now->allowed);
  add_cpus(run.cpus_inherited, now->inherited);
  add_cpus(run.cpus_seen, now->running);
  if (!now->counted.empty()) run.cpus_counted = format_cpu_list(now->counted);
  run.gpus.insert(now->gpus.begin(), now->gpus.end());
  run.counted_peak_bytes = std::max(run.counted_peak_bytes, now->peak_bytes);
  run.sampled_peak_bytes =
      std::max({run.sampled_peak_bytes, now->bytes_now, now->process_peak_bytes});
}

std::optional<std::int64_t> mean_mhz_of(const CpuSet& cpus, const Frequencies& frequencies) {
  FrequencySum sum;
  for (const int cpu : cpus) {
    const auto found = frequencies.mhz.find(cpu);
    if (found != frequencies.mhz.end()) sum.add(found->second, kMicro);
  }
  return sum.mean_mhz(0);
}

// The CPUs that run the job now stand for its busy time since the last sample.
void note_frequency(NodeHistory& node, RunHistory& run, const HardwareReading& reading,
                    const CpuSet& running, std::int64_t cpu_usec) {
  const std::int64_t busy_usec = cpu_usec - run.sampled_cpu_usec;
  const std::int64_t elapsed_usec = reading.taken_at - run.sampled_at;
  if (elapsed_usec <= 0) return;
  run.was_sampled = true;
  run.sampled_at = reading.taken_at;
  run.sampled_cpu_usec = cpu_usec;
  const auto mhz = mean_mhz_of(running, reading.frequencies);
  if (!mhz || busy_usec <= 0) return;
  run.frequency.add(*mhz, busy_usec);
  run.frequency_source = reading.frequencies.source;
  // A CPU that works in bursts may rightly be kept slow, which says nothing against the node.
  const bool is_steady = busy_usec >= elapsed_usec * std::ssize(running) / 10 * 9;
  if (is_steady) node.open_window.add(*mhz, busy_usec);
}

void close_full_window(NodeHistory& node, const HardwareConfig& config, std::int64_t now) {
  const auto mhz = node.open_window.mean_mhz(config.min_busy_usec);
  if (!mhz) return;
  node.open_window = {};
  node.windows.push_back({.mhz = *mhz, .ended_at = now});
  if (node.windows.size() > kWindowsToWarn) node.windows.erase(node.windows.begin());
}

void note_throttling(HardwareState& state, std::optional<std::int64_t> events) {
  const auto before = std::exchange(state.node.throttle_events, events);
  if (!before || !events || *events < *before) return;
  for (auto& [key, run] : state.runs) {
    run.throttle_events = run.throttle_events.value_or(0) + *events - *before;
  }
}

std::optional<std::string> first_known(const std::string& best, const std::string& second) {
  if (best.empty() && second.empty()) return std::nullopt;
  return best.empty() ? second : best;
}

// A CPU whose cores differ in their threads has no one number.
void describe_threads(const NodeFacts& facts, NodeHardware& figures) {
  const CpuSet leaders = parse_cpu_list(facts.core_leaders);
  const std::int64_t cores = std::ssize(leaders);
  if (cores == 0 || facts.cpu_count % cores != 0) return;
  figures.threads_per_core = figures.node_slots <= cores ? 1 : facts.cpu_count / cores;
  if (figures.threads_per_core == 1 || !figures.cpus_allowed) return;
  figures.cores_allowed = std::ranges::count_if(parse_cpu_list(*figures.cpus_allowed),
                                                [&](int cpu) { return leaders.contains(cpu); });
}

void describe_placement(const RunHistory& run, NodeHardware& figures) {
  figures.cpus_allowed = first_known(run.cpus_allowed, run.cpus_inherited);
  figures.cpus_used = first_known(run.cpus_counted, run.cpus_seen);
  if (figures.cpus_used) figures.cpus_used_source = run.cpus_counted.empty() ? "sampled" : "cgroup";
  if (!run.gpus.empty()) {
    figures.gpus = fmt::to_string(fmt::join(run.gpus, ","));
    std::erase(*figures.gpus, kUnidentifiedMark);  // An energy gap says so.
  }
  // A sample can be the higher where ssh sessions lie outside the cgroup that counts memory.
  const auto peak = std::max(run.counted_peak_bytes, run.sampled_peak_bytes);
  if (peak > 0) {
    figures.peak_memory_bytes = peak;
    figures.peak_memory_source = peak == run.counted_peak_bytes ? "cgroup" : "sampled";
  }
}

}  // namespace

void record_opening(HardwareState& state, const HardwareConfig& config,
                    const HardwareReading& reading, const std::string& key,
                    const CpuTimes& cpu_times) {
  note_node(state, reading);
  state.runs.erase(key);  // A sample may have met the run first.
  book_energy(state, config, reading, [&] {
    CpuTimeByRun cpu = cpu_times();
    forget_ended_runs(state, cpu);
    return cpu;
  });
  RunHistory& run = state.runs[key];
  run.sampled_at = reading.taken_at;
  note_placement(run, state.node.facts, find_placement(reading, key));
  // Nothing that was counted before the job began says where it will run.
  run.cpus_counted.clear();
  open_energy_account(state.node, run);
  open_usage(run, reading);
  note_open_runs_and_gpus(state);
}

void record_sample(HardwareState& state, const HardwareConfig& config,
                   const HardwareReading& reading, const CpuTimeByRun& cpu) {
  note_node(state, reading);
  forget_ended_runs(state, cpu);
  for (const auto& [key, cpu_usec] : cpu) {
    const RunHistory unseen{.sampled_at = reading.taken_at, .sampled_cpu_usec = cpu_usec};
    RunHistory& run = state.runs.try_emplace(key, unseen).first->second;
    const Placement* placement = find_placement(reading, key);
    if (placement == nullptr) continue;
    note_placement(run, state.node.facts, placement);
    note_frequency(state.node, run, reading, placement->running, cpu_usec);
  }
  close_full_window(state.node, config, reading.taken_at);
  note_throttling(state, reading.throttle_events);
  book_energy(state, config, reading, [&] { return cpu; });
  for (const auto& [key, cpu_usec] : cpu) {
    const Placement* placement = find_placement(reading, key);
    if (placement == nullptr || !reading.is_sample) continue;
    book_programs(state.runs.at(key).programs, placement->busy, cpu_usec);
    sample_usage(state, key, reading, cpu_usec,
                 mean_mhz_of(placement->running, reading.frequencies));
  }
  note_open_runs_and_gpus(state);
}

RunFigures record_closing(HardwareState& state, const HardwareConfig& config,
                          const HardwareReading& reading, const std::string& key,
                          const CpuTimes& cpu_times) {
  note_node(state, reading);
  RunHistory& run = state.runs[key];
  const Placement* last = find_placement(reading, key);
  note_placement(run, state.node.facts, last);
  // The cgroup that counts memory has gone, so its peak is known only up to the last sample.
  if (last != nullptr && !last->peak_bytes) {
    run.sampled_peak_bytes = std::max(run.sampled_peak_bytes, run.counted_peak_bytes);
    run.counted_peak_bytes.reset();
  }
  if (run.was_sampled) {
    CpuTimeByRun cpu = cpu_times();
    book_energy(state, config, reading, [&] { return cpu; });
    const auto own = cpu.find(key);
    close_usage(run, reading, own != cpu.end() ? std::optional(own->second) : std::nullopt);
  } else {
    book_energy(state, config, reading, cpu_times);
  }
  RunFigures figures = describe_run(config, state.node, run);
  state.runs.erase(key);
  note_open_runs_and_gpus(state);
  return figures;
}

RunFigures describe_run(const HardwareConfig& config, const NodeHistory& node,
                        const RunHistory& run) {
  NodeHardware figures{.node_slots = config.slots.value_or(node.facts.cpu_count),
                       .cpu_model = node.facts.cpu_model,
                       .chassis = config.chassis ? config.chassis : node.facts.chassis,
                       .cpu_mhz = run.frequency.mean_mhz(config.min_busy_usec),
                       .min_mhz = node.facts.min_mhz,
                       .base_mhz = node.facts.base_mhz,
                       .limit_mhz = run.limit_mhz,
                       .throttle_events = run.throttle_events,
                       .power_limit_w = run.power_limit_w};
  if (figures.node_slots == 0) figures.node_slots.reset();
  if (figures.cpu_mhz) {
    figures.cpu_mhz_source = run.frequency_source;
    figures.cpu_mhz_busy_usec = run.frequency.msec * 1000;
  }
  describe_energy(config, node, run, figures);
  describe_placement(run, figures);
  describe_threads(node.facts, figures);
  describe_gpu_use(run, figures);
  return {.hardware = std::move(figures),
          .timeline = describe_timeline(run.usage.timeline),
          .programs = booked_programs(run.programs)};
}

}  // namespace jobmeter::node
