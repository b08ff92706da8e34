#pragma once

// The quick half of a sample: what a reading adds to the node's history and to each run's. No I/O.

#include <string>

#include "mom_hook/hardware/energy_accounts.h"
#include "mom_hook/hardware/run_figures.h"
#include "mom_hook/hardware/state.h"

namespace jobmeter::node {

void record_opening(HardwareState& state, const HardwareConfig& config,
                    const HardwareReading& reading, const std::string& key,
                    const CpuTimes& cpu_times);

// Also drops the history of each run that is not in `cpu`.
void record_sample(HardwareState& state, const HardwareConfig& config,
                   const HardwareReading& reading, const CpuTimeByRun& cpu);

// Forgets the run, and gives its final figures.
RunFigures record_closing(HardwareState& state, const HardwareConfig& config,
                          const HardwareReading& reading, const std::string& key,
                          const CpuTimes& cpu_times);

RunFigures describe_run(const HardwareConfig& config, const NodeHistory& node,
                        const RunHistory& run);

}  // namespace jobmeter::node
