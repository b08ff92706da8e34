#pragma once

// The part of a node record that describes energy, frequency and placement.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// Values of `meter_scope`: what a meter covers.
inline constexpr std::string_view kScopeNode = "node";
inline constexpr std::string_view kScopeModule = "module";      // CPU, memory and GPU of a module.
inline constexpr std::string_view kScopePlatform = "platform";  // RAPL's psys: the vendor decides.
inline constexpr std::string_view kScopeCpuMemory = "cpu_memory";
inline constexpr std::string_view kScopeCpu = "cpu";
inline constexpr std::string_view kScopeUnknown = "unknown";

// GPU energy may be added only to a meter that is known to leave it out.
inline bool scope_excludes_gpus(std::string_view scope) {
  return scope == kScopeCpu || scope == kScopeCpuMemory;
}

// Entries of `energy_gaps` that begin with this concern `gpu_energy_uj` alone.
inline constexpr std::string_view kGpuGapPrefix = "gpu_";

// The entry of `energy_gaps` that every running total with energy has.
inline constexpr std::string_view kUnfinishedGap = "unfinished";

// A GPU or a node that is no busier than this does next to nothing.
inline constexpr std::int64_t kIdleGpuPercent = 1;
inline constexpr std::int64_t kIdleNodePercentOfCpu = 2;

// A run's use of one of its GPUs. A figure is absent unless it is known to be the run's own.
struct OneGpu {
  std::string gpu;  // As in `gpus`.
  std::optional<std::int64_t> busy_usec;
  std::optional<std::int64_t> peak_memory_bytes;

  bool operator==(const OneGpu&) const = default;
};

// Each field is an optional int64 (never negative), an optional string or a list.
struct NodeHardware {
  std::optional<std::int64_t> node_slots;  // Cores that the scheduler can hand out here.
  // Of the hardware, or 1 where `node_slots` was set to no more than its cores.
  std::optional<std::int64_t> threads_per_core;
  std::optional<std::string> cpu_model;
  std::optional<std::string> chassis;

  std::optional<std::string> meter;
  std::optional<std::string> meter_scope;
  std::optional<std::int64_t> node_energy_uj;  // All that the meter counted while the run was open.
  std::optional<std::int64_t> idle_energy_uj;  // The part of it that an idle node would have drawn.
  std::optional<std::int64_t> active_energy_uj;  // The part of it that this run's work took.
  // The run's part if it occupies the whole node: node_energy_uj, unless other runs were open too.
  std::optional<std::int64_t> whole_node_energy_uj;
  std::optional<std::int64_t> gpu_energy_uj;  // Of the run's GPUs, whether or not `meter` has it.
  std::vector<std::string> energy_gaps;       // Why the energy may be too low.

  std::optional<std::int64_t> cpu_mhz;  // Weighted by the run's busy time.
  std::optional<std::string> cpu_mhz_source;
  std::optional<std::int64_t> cpu_mhz_busy_usec;  // The busy time that cpu_mhz rests on.
  std::optional<std::int64_t> min_mhz;            // The lowest that the CPU is built to run at.
  std::optional<std::int64_t> base_mhz;
  std::optional<std::int64_t> limit_mhz;        // The highest that the kernel allowed.
  std::optional<std::int64_t> throttle_events;  // On the whole node, while the run was open.
  std::optional<std::int64_t> power_limit_w;

  std::optional<std::string> cpus_allowed;  // In the kernel's list form: "0-3,8".
  // The cores behind `cpus_allowed`, if they have threads.
  std::optional<std::int64_t> cores_allowed;
  std::optional<std::string> cpus_used;
  std::optional<std::string> cpus_used_source;
  std::optional<std::string> gpus;  // Device numbers or UUIDs, separated by commas.
  std::optional<std::int64_t> peak_memory_bytes;
  std::optional<std::string> peak_memory_source;

  // Of all the run's GPUs here together. Absent unless it is known to be this run's own use.
  std::optional<std::int64_t> gpu_busy_usec;
  std::optional<std::int64_t> peak_gpu_memory_bytes;
  std::optional<std::string> gpu_model;
  std::vector<OneGpu> each_gpu;  // Those of which something is known.

  // Only in a running total: for how long, up to that sample, the run's processes or its idlest GPU
  // have done next to nothing.
  std::optional<std::int64_t> cpu_idle_s;
  std::optional<std::int64_t> gpu_idle_s;

  bool operator==(const NodeHardware&) const = default;
};

template <typename Hardware, typename Visitor>
void for_each_hardware_field(Hardware& hardware, Visitor&& visit) {
  visit("node_slots", hardware.node_slots);
  visit("cpu_model", hardware.cpu_model);
  visit("chassis", hardware.chassis);
  visit("meter", hardware.meter);
  visit("meter_scope", hardware.meter_scope);
  visit("node_energy_uj", hardware.node_energy_uj);
  visit("idle_energy_uj", hardware.idle_energy_uj);
  visit("active_energy_uj", hardware.active_energy_uj);
  visit("whole_node_energy_uj", hardware.whole_node_energy_uj);
  visit("gpu_energy_uj", hardware.gpu_energy_uj);
  visit("energy_gaps", hardware.energy_gaps);
  visit("cpu_mhz", hardware.cpu_mhz);
  visit("cpu_mhz_source", hardware.cpu_mhz_source);
  visit("cpu_mhz_busy_usec", hardware.cpu_mhz_busy_usec);
  visit("min_mhz", hardware.min_mhz);
  visit("base_mhz", hardware.base_mhz);
  visit("limit_mhz", hardware.limit_mhz);
  visit("throttle_events", hardware.throttle_events);
  visit("power_limit_w", hardware.power_limit_w);
  visit("cpus_allowed", hardware.cpus_allowed);
  visit("cpus_used", hardware.cpus_used);
  visit("cpus_used_source", hardware.cpus_used_source);
  visit("gpus", hardware.gpus);
  visit("peak_memory_bytes", hardware.peak_memory_bytes);
  visit("peak_memory_source", hardware.peak_memory_source);
  visit("gpu_busy_usec", hardware.gpu_busy_usec);
  visit("peak_gpu_memory_bytes", hardware.peak_gpu_memory_bytes);
  visit("gpu_model", hardware.gpu_model);
  visit("threads_per_core", hardware.threads_per_core);
  visit("cores_allowed", hardware.cores_allowed);
  visit("each_gpu", hardware.each_gpu);
  visit("cpu_idle_s", hardware.cpu_idle_s);
  visit("gpu_idle_s", hardware.gpu_idle_s);
}

}  // namespace jobmeter
