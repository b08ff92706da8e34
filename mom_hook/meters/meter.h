#pragma once

// What every kind of energy meter has in common, and where each kind is found.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace jobmeter::node {

inline constexpr std::int64_t kMicro = 1'000'000;

// One number that a meter gives. A meter's channels never overlap, so their energies add up.
struct Channel {
  std::string name;       // Changes if the counter behind it has started anew.
  bool is_power = false;  // `value` is in microwatts; otherwise it counts microjoules.
  std::int64_t value = 0;
  std::int64_t range_uj = 0;     // Where the counter wraps, or 0 if it never does.
  std::int64_t max_watts = 0;    // More than this cannot be true.
  std::int64_t window_usec = 0;  // The time over which a power is averaged, if the sensor says.

  bool operator==(const Channel&) const = default;
};

struct Meter {
  std::string name;
  std::string scope;  // What the meter covers, such as "cpu" or "node": the record's meter_scope.
  // Gives no channels if the meter cannot be read. It may hang: see read_meter.
  std::function<std::vector<Channel>()> read;
};

inline constexpr const char* kDcmiMeter = "dcmi";

// The meters that the node appears to have, those that cover most of the node first. None has been
// read yet.
std::vector<Meter> find_meters(const std::filesystem::path& sysfs,
                               const std::filesystem::path& ipmi_device);

std::optional<Meter> find_cray_meter(const std::filesystem::path& sysfs);
std::optional<Meter> find_acpi_meter(const std::filesystem::path& sysfs);
std::optional<Meter> find_dcmi_meter(const std::filesystem::path& sysfs,
                                     const std::filesystem::path& device);
std::optional<Meter> find_rapl_meter(const std::filesystem::path& sysfs);
std::optional<Meter> find_psys_meter(const std::filesystem::path& sysfs);

// All hwmon chips named `chip`, as the meter "hwmon:CHIP".
std::optional<Meter> find_hwmon_meter(const std::filesystem::path& sysfs, const std::string& chip);

// The sum of the processors' long-term power limits.
std::optional<std::int64_t> rapl_power_limit_watts(const std::filesystem::path& sysfs);
std::optional<std::int64_t> cray_power_cap_watts(const std::filesystem::path& sysfs);

}  // namespace jobmeter::node
