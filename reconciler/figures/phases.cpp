#include "reconciler/figures/phases.h"

#include <utility>

#include "reconciler/figures/diagnosis.h"

namespace jobmeter {

void sum_phases(const std::vector<Run>& phases, Run& run) {
  Run summed = run;
  summed.walltime_s = 0;
  summed.core_s = summed.gpu_s = summed.node_s = 0;
  __int128 memory_kib_s = 0;
  for (const Run& phase : phases) {
    const std::int64_t phase_s = phase.logged_walltime_s.value_or(-1);
    summed.walltime_s += phase_s;
    if (phase_s < 0 || summed.walltime_s > kLongestWalltimeS || !phase.core_count) return;
    *summed.core_s += phase_s * *phase.core_count;
    *summed.gpu_s += phase_s * phase.gpu_count.value_or(0);
    *summed.node_s += phase_s * phase.node_count.value_or(1);
    memory_kib_s +=
        phase.memory_bytes ? __int128{phase_s} * (*phase.memory_bytes >> 10) : __int128{INT64_MAX};
  }
  if (memory_kib_s < INT64_MAX) summed.memory_kib_s = static_cast<std::int64_t>(memory_kib_s);
  summed.flags = (summed.flags & ~kUsageFlags) | kNodesReleased;
  summed.diagnosis = diagnose(summed, OtherNodes::kMayBeMissed);
  run = std::move(summed);
}

}  // namespace jobmeter
