#pragma once

// Reading a meter that may hang or crash, and the energy between two readings.

#include <chrono>
#include <cstdint>
#include <ctime>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "mom_hook/meters/gpu_use.h"
#include "mom_hook/meters/meter.h"

namespace jobmeter::node {

inline constexpr std::string_view kMeterHung = "meter_hung";
inline constexpr std::string_view kMeterUnreadable = "meter_unreadable";
inline constexpr std::string_view kMeterNonsense = "meter_nonsense";
inline constexpr std::string_view kMeterReset = "meter_reset";
inline constexpr std::string_view kMeterStuck = "meter_stuck";
inline constexpr std::string_view kMeterUnsampled = "meter_unsampled";

// Nothing if there is no such clock, as that of a process that has gone.
std::optional<std::int64_t> clock_usec(clockid_t clock);

// Microseconds since the node booted. No setting of the clock moves it.
std::int64_t uptime_usec();

struct MeterReading {
  std::string meter;
  std::string scope;
  std::int64_t began_usec = 0;  // Uptime.
  std::int64_t ended_usec = 0;
  std::vector<Channel> channels;
  std::string failure;   // Why there are no channels.
  GpuUseByName gpu_use;  // Not stored.
};

// Reads in a child process. A driver may block beyond the reach of any signal, and a vendor's
// library may crash or keep a device open; none of that may touch a hook or the service.
MeterReading read_meter(const Meter& meter, std::chrono::milliseconds deadline);

// The same for GPUs, whose library can take seconds to start: `read` also fills in their use.
using ReadWithUse = std::function<std::vector<Channel>(GpuUseByName&)>;
MeterReading read_meter(const std::string& name, const std::string& scope, const ReadWithUse& read,
                        std::chrono::milliseconds deadline);

struct MeteredEnergy {
  std::int64_t microjoules = 0;
  std::string_view gap;  // If not empty, why the energy cannot be known.
};

MeteredEnergy energy_between(const MeterReading& before, const MeterReading& after);

}  // namespace jobmeter::node
