#pragma once

// What a run used from one sample to the next: its timeline, idle times and part of its GPUs. No
// I/O.

#include <cstdint>
#include <optional>
#include <string>

#include "mom_hook/hardware/observation.h"
#include "mom_hook/hardware/state.h"
#include "schema/node_hardware.h"

namespace jobmeter::node {

// A run whose opening was missed gets none of these figures, since its length is unknown.
void open_usage(RunHistory& run, const HardwareReading& reading);

// Both follow book_energy(). `mhz` is the speed of the CPUs on which the run was found.
void sample_usage(HardwareState& state, const std::string& key, const HardwareReading& reading,
                  std::int64_t cpu_usec, std::optional<std::int64_t> mhz);
void close_usage(RunHistory& run, const HardwareReading& reading,
                 std::optional<std::int64_t> cpu_usec);

void describe_gpu_use(const RunHistory& run, NodeHardware& figures);
void describe_idle_times(const RunHistory& run, NodeHardware& figures);

}  // namespace jobmeter::node
