#pragma once

#include <string>

#include "mom_hook/hardware/history.h"

namespace jobmeter::node {

// A node whose clock, meter and jobs a test drives by hand, through the real bookkeeping.
class SimulatedNode {
 public:
  static constexpr std::int64_t kRangeUj = 65'532'610'987;

  // Lets time pass at constant power, with each named run keeping so many CPUs busy.
  void run_for(std::int64_t seconds, std::int64_t watts,
               const std::map<std::string, int>& busy = {}) {
    now_ += seconds * kMicro;
    counter_uj = (counter_uj + watts * seconds * kMicro) % kRangeUj;
    busy_ = busy;
    for (const auto& [key, cpus] : busy) {
      node_busy_usec_ += cpus * seconds * kMicro;
      if (cpu.contains(key)) cpu[key] += cpus * seconds * kMicro;
    }
  }

  HardwareReading read(bool is_sample, const std::string& own = "") {
    now_ += 1;
    HardwareReading reading{.is_sample = is_sample, .boot_id = boot_id, .taken_at = now_};
    reading.facts = {.cpu_count = 4};
    reading.meter = {.meter = meter, .scope = scope, .began_usec = now_, .ended_usec = now_};
    reading.meter->failure = failure;
    if (failure.empty()) reading.meter->channels = {channel()};
    reading.meter_is_chosen_anew = state.node.energy.meter != meter;
    reading.node_busy_usec = node_busy_usec_;
    reading.throttle_events = throttle_events;
    reading.frequencies = {.mhz = {{0, mhz}}, .source = "scaling_cur_freq"};
    for (const auto& [key, usec] : cpu) {
      if (!is_sample && key != own) continue;
      Placement& placement = reading.placements[is_sample ? key : ""];
      if (is_sample && busy_.contains(key)) placement.running = {0};
      placement.gpus = gpus_of[key];
      placement.processes = processes_of[key];
      if (is_sample) placement.bytes_now = memory_bytes;
    }
    reading.gpus = {.meter = "nvml", .began_usec = now_, .ended_usec = now_};
    for (const auto& [key, usec] : cpu) {
      reading.gpus_asked.insert(gpus_of[key].begin(), gpus_of[key].end());
    }
    for (const auto& [gpu, uj] : gpu_uj) {
      reading.gpus.channels.push_back({.name = gpu, .value = uj, .max_watts = 3000});
    }
    if (is_sample) reading.gpus.gpu_use = gpu_use;
    return reading;
  }

  void open(const std::string& key) {
    cpu[key] = 0;
    record_opening(state, config, read(false, key), key, [&] { return cpu; });
  }

  void sample() { record_sample(state, config, read(true), cpu); }

  NodeHardware close(const std::string& key) { return close_with_timeline(key).hardware; }

  RunFigures close_with_timeline(const std::string& key) {
    RunFigures figures = record_closing(state, config, read(false, key), key, [&] { return cpu; });
    cpu.erase(key);
    return figures;
  }

  HardwareConfig config;
  HardwareState state;
  CpuTimeByRun cpu;
  std::string boot_id = "first";
  std::string meter = "rapl";
  std::string scope = "cpu_memory";
  std::string failure;
  std::int64_t counter_uj = 0;
  std::optional<std::int64_t> power_watts;  // If set, the meter gives this instead of a count.
  std::int64_t mhz = 2400;
  std::int64_t throttle_events = 0;
  std::map<std::string, std::set<std::string>> gpus_of;
  std::map<std::string, std::int64_t> gpu_uj;
  GpuUseByName gpu_use;
  std::map<std::string, std::set<pid_t>> processes_of;
  std::optional<std::int64_t> memory_bytes;

 private:
  Channel channel() const {
    if (power_watts) return {.is_power = true, .value = *power_watts * kMicro, .max_watts = 800};
    return {.value = counter_uj, .range_uj = kRangeUj, .max_watts = 800};
  }

  std::int64_t now_ = 0;
  std::int64_t node_busy_usec_ = 0;
  std::map<std::string, int> busy_;
};

}  // namespace jobmeter::node
