#pragma once

// The slow half of a sample: everything that is read from the hardware, outside any lock.

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "mom_hook/hardware/node_facts.h"
#include "mom_hook/hardware/placement.h"
#include "mom_hook/meters/reading.h"

namespace jobmeter::node {

struct NodeHistory;

inline constexpr std::chrono::milliseconds kSampleDeadline(3000);
// Without persistence mode NVML takes seconds to start. A hook does not make the job wait so long.
inline constexpr std::chrono::milliseconds kGpuDeadline(10'000);

struct HardwareReading {
  bool is_sample = false;  // Taken for all open runs, rather than by one run's hook.
  std::string boot_id;
  std::int64_t taken_at = 0;  // Microseconds of uptime.
  std::optional<NodeFacts> facts;
  std::optional<std::int64_t> throttle_events;
  std::map<std::string, Placement> placements;  // By run key; a hook files its run under "".
  Frequencies frequencies;

  std::optional<MeterReading> meter;
  bool meter_is_chosen_anew = false;
  bool meter_was_spared = false;  // `meter` repeats what the last reading said.
  std::optional<std::int64_t> node_busy_usec;

  std::set<std::string> gpus_asked;
  MeterReading gpus;
  bool gpus_were_spared = false;
};

// The node's meters that the config allows, the widest first.
std::vector<Meter> permitted_meters(const HardwareConfig& config);

// `known` says which meter is in use. A hook skips a meter that has hung in the last ten minutes,
// and a BMC that was read in the last minute.
HardwareReading observe_for_hook(const HardwareConfig& config, const NodeHistory& known,
                                 const WatchedRun& own);
HardwareReading observe_for_sample(const HardwareConfig& config, const NodeHistory& known,
                                   std::span<const WatchedRun> runs);

}  // namespace jobmeter::node
