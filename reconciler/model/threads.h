#pragma once

// Where a scheduler's CPUs are hardware threads, one busy thread makes a busy core.

#include <algorithm>
#include <cstdint>
#include <optional>

namespace jobmeter {

inline constexpr std::int64_t kMostThreadsPerCore = 8;

// The cores behind `cpus` of the scheduler's CPUs: 5 CPUs at 2 threads per core are 3 cores.
inline std::int64_t cores_of_cpus(std::int64_t cpus, std::optional<std::int64_t> threads_per_core) {
  const std::int64_t threads = threads_per_core.value_or(1);
  return (cpus + threads - 1) / threads;
}

// The CPU time that counts as full use of `occupied_s` seconds of the scheduler's CPUs: one thread
// of each core, or more as far as the run used them. The view `runs` has it as `usable_core_s`.
inline std::int64_t usable_core_s(std::int64_t occupied_s,
                                  std::optional<std::int64_t> threads_per_core,
                                  std::int64_t walltime_s, std::int64_t cput_s) {
  return std::max(occupied_s / threads_per_core.value_or(1),
                  std::min(occupied_s, std::max(walltime_s, cput_s)));
}

}  // namespace jobmeter
