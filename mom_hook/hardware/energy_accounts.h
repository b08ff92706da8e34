#pragma once

// Books what the meters counted to the open runs. No I/O.

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "mom_hook/hardware/observation.h"
#include "schema/node_hardware.h"

namespace jobmeter::node {

struct HardwareState;
struct RunHistory;

// The CPU time so far of every open run, in microseconds, by key.
using CpuTimeByRun = std::map<std::string, std::int64_t>;
using CpuTimes = std::function<CpuTimeByRun()>;

// Shares out what was counted since the last reading. A reading that failed, or that began before
// the last booked one ended, books nothing. The next interval covers its time.
void book_energy(HardwareState& state, const HardwareConfig& config, const HardwareReading& reading,
                 const CpuTimes& cpu_times);

// Lets a run that opens now take part in the next interval.
void open_energy_account(const NodeHistory& node, RunHistory& run);

void describe_energy(const HardwareConfig& config, const NodeHistory& node, const RunHistory& run,
                     NodeHardware& figures);

}  // namespace jobmeter::node
