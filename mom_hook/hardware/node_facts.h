#pragma once

// What the node says of itself and of its CPUs.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "mom_hook/hardware/cpu_list.h"
#include "mom_hook/hardware/hardware_config.h"

namespace jobmeter::node {

struct NodeFacts {
  std::int64_t cpu_count = 0;
  std::optional<std::string> cpu_model;
  std::optional<std::string> chassis;
  std::optional<std::int64_t> min_mhz;
  std::optional<std::int64_t> base_mhz;
  std::optional<std::int64_t> limit_mhz;
  std::optional<std::int64_t> power_limit_w;
  std::string core_leaders;  // The first CPU of each core, as a list. Empty if that is unknown.
};

// The CPU's model is taken from `known`. On some kernels, reading /proc/cpuinfo again would
// interrupt every CPU, and so the jobs.
NodeFacts read_node_facts(const HardwareConfig& config, const NodeFacts& known = {});

std::string read_boot_id(const HardwareConfig& config);

// The CPU time of everything on the node since it booted.
std::optional<std::int64_t> read_node_busy_usec(const HardwareConfig& config);

// How often cores and packages were slowed for heat since the node booted. Only Intel CPUs count
// this.
std::optional<std::int64_t> read_throttle_events(const HardwareConfig& config);

// The first CPU of each package.
CpuSet read_package_leaders(const HardwareConfig& config);

struct Frequencies {
  std::map<int, std::int64_t> mhz;  // By CPU.
  std::string source;
};

inline constexpr std::array kFrequencySources = {"cpuinfo_avg_freq", "scaling_cur_freq",
                                                 "cpuinfo_cur_freq", "cpuinfo"};

// Only for CPUs that are busy at this moment: an idle one shows a stale or a minimal figure. They
// come from the first of `sources` that has any.
Frequencies read_frequencies(const HardwareConfig& config, const CpuSet& cpus,
                             std::span<const char* const> sources = kFrequencySources);

}  // namespace jobmeter::node
