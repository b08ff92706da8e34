#include "mom_hook/hardware/observation.h"

#include <algorithm>

#include "mom_hook/hardware/state.h"
#include "mom_hook/meters/gpu_names.h"
#include "mom_hook/meters/nvml.h"

namespace jobmeter::node {
namespace {

using namespace std::chrono_literals;

constexpr auto kHookDeadline = 400ms;
constexpr std::int64_t kLookAgainUsec = 600 * kMicro;
constexpr std::int64_t kPowerHoldsUsec = 60 * kMicro;

bool is_recent(std::optional<std::int64_t> moment, const HardwareReading& reading) {
  return moment && reading.taken_at - *moment < kLookAgainUsec;
}

MeterReading failed_reading(const std::string& meter, std::string_view why) {
  const std::int64_t now = uptime_usec();
  return {.meter = meter, .began_usec = now, .ended_usec = now, .failure = std::string(why)};
}

// A hook does not wait for a meter that has just hung, nor for a BMC that the service has just
// asked.
std::optional<MeterReading> spare_meter(const NodeEnergy& energy, const HardwareReading& reading) {
  if (is_recent(energy.hung_at, reading)) return failed_reading(energy.meter, kMeterHung);
  if (energy.meter != kDcmiMeter || !energy.baseline || !energy.failure.empty() ||
      reading.taken_at - energy.read_at > kPowerHoldsUsec) {
    return std::nullopt;
  }
  MeterReading repeated = *energy.baseline;
  repeated.began_usec = repeated.ended_usec = uptime_usec();
  return repeated;
}

// The first of `meters` that answers, else the first one's failure.
std::optional<MeterReading> read_first_working(const std::vector<Meter>& meters,
                                               std::chrono::milliseconds deadline) {
  std::optional<MeterReading> result;
  for (const Meter& meter : meters) {
    MeterReading reading = read_meter(meter, deadline);
    if (reading.failure.empty()) return reading;
    if (!result) result = std::move(reading);
  }
  return result;
}

// A run's figure must come from one meter. So the choice stands until that meter has long been
// silent, or a wider one turns up while the node is empty.
void observe_meter(const HardwareConfig& config, const NodeHistory& known,
                   HardwareReading& reading) {
  if (config.meter == "none") return;
  const NodeEnergy& energy = known.energy;
  const bool choice_is_old = !is_recent(known.meter_chosen_at, reading);
  const bool is_dead = !energy.failure.empty() && !is_recent(energy.read_at, reading);
  const bool any_will_do =
      !known.meter_chosen_at || known.meter_setting != config.meter || (choice_is_old && is_dead);
  reading.meter_is_chosen_anew =
      any_will_do || (choice_is_old && reading.is_sample && known.open_runs == 0);
  if (!reading.is_sample && !reading.meter_is_chosen_anew) {
    reading.meter = spare_meter(energy, reading);
    reading.meter_was_spared = reading.meter.has_value();
  }
  if (!reading.meter) {
    std::vector<Meter> meters = permitted_meters(config);
    const auto is_other = [&](const Meter& meter) { return meter.name != energy.meter; };
    if (!reading.meter_is_chosen_anew) std::erase_if(meters, is_other);
    const auto in_use = std::find_if_not(meters.begin(), meters.end(), is_other);
    if (!any_will_do && in_use != meters.end()) meters.erase(in_use + 1, meters.end());
    const auto deadline = reading.is_sample ? kSampleDeadline : kHookDeadline;
    reading.meter = read_first_working(meters, deadline * config.deadline_factor);
  }
  const std::string& expected = config.meter == "auto" ? energy.meter : config.meter;
  if (!reading.meter && !expected.empty()) {
    reading.meter = failed_reading(expected, kMeterUnreadable);
  }
  if (reading.meter) reading.node_busy_usec = read_node_busy_usec(config);
}

// A run that opens has the GPUs read, so no use since their last reading is from before its time.
std::int64_t usec_since_gpus_were_read(const NodeHistory& known, const HardwareReading& reading) {
  std::int64_t read_at = 0;
  for (const auto& [gpu, baseline] : known.gpu_baselines) {
    if (!baseline.failure.empty()) return 0;
    read_at = std::max(read_at, baseline.ended_usec);
  }
  const bool all_were_read =
      std::ssize(known.gpu_baselines) == std::ranges::count_if(reading.gpus_asked, has_own_meter);
  return all_were_read ? std::max<std::int64_t>(reading.taken_at - read_at, 0) : 0;
}

// All jobs' GPUs are read at once, since their energy is set apart from the node's.
void observe_gpus(const HardwareConfig& config, const NodeHistory& known,
                  HardwareReading& reading) {
  if (config.nvml_library == "none") return;
  reading.gpus_asked = known.gpus_held;
  for (const auto& [key, placement] : reading.placements) {
    reading.gpus_asked.insert(placement.gpus.begin(), placement.gpus.end());
  }
  std::erase_if(reading.gpus_asked, [&](const std::string& gpu) {
    return reading.is_sample ? is_unidentified_gpu(gpu) : !has_own_meter(gpu);
  });
  if (reading.gpus_asked.empty()) return;
  std::optional<std::int64_t> use_usec;
  if (reading.is_sample) use_usec = usec_since_gpus_were_read(known, reading);
  reading.gpus_were_spared = !reading.is_sample && is_recent(known.gpus_hung_at, reading);
  reading.gpus = reading.gpus_were_spared
                     ? failed_reading(kNvmlMeter, kMeterHung)
                     : read_gpus(config.nvml_library, reading.gpus_asked, use_usec, kGpuDeadline);
}

// The meter comes last, to be as near as it can to the CPU times that it is shared by.
HardwareReading observe_node(const HardwareConfig& config, const NodeHistory& remembered,
                             HardwareReading reading) {
  reading.boot_id = read_boot_id(config);
  reading.taken_at = uptime_usec();
  const NodeHistory nothing;
  const NodeHistory& known = remembered.boot_id == reading.boot_id ? remembered : nothing;
  if (reading.is_sample || !is_recent(known.facts_read_at, reading)) {
    reading.facts = read_node_facts(config, known.facts);
  }
  observe_gpus(config, known, reading);
  observe_meter(config, known, reading);
  return reading;
}

}  // namespace

std::vector<Meter> permitted_meters(const HardwareConfig& config) {
  constexpr std::string_view kHwmon = "hwmon:";
  std::vector<Meter> meters;
  if (config.meter.starts_with(kHwmon)) {
    const auto meter = find_hwmon_meter(config.sysfs_root, config.meter.substr(kHwmon.size()));
    if (meter) meters.push_back(*meter);
  } else {
    meters = find_meters(config.sysfs_root, config.ipmi_device);
  }
  if (config.meter == "auto") return meters;
  std::erase_if(meters, [&](const Meter& meter) { return meter.name != config.meter; });
  for (Meter& meter : meters) meter.scope = config.meter_scope.value_or(meter.scope);
  return meters;
}

HardwareReading observe_for_hook(const HardwareConfig& config, const NodeHistory& known,
                                 const WatchedRun& own) {
  return observe_node(config, known, {.placements = {{"", read_cgroup_placement(own)}}});
}

HardwareReading observe_for_sample(const HardwareConfig& config, const NodeHistory& known,
                                   std::span<const WatchedRun> runs) {
  HardwareReading reading{.is_sample = true};
  CpuSet running;
  for (const WatchedRun& run : runs) {
    const Placement& placement = reading.placements[run.key] = read_full_placement(config, run);
    running.insert(placement.running.begin(), placement.running.end());
  }
  reading.frequencies = read_frequencies(config, running);
  reading.throttle_events = read_throttle_events(config);
  return observe_node(config, known, std::move(reading));
}

}  // namespace jobmeter::node
