#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace jobmeter::node {

struct HardwareConfig {
  std::filesystem::path sysfs_root = "/sys";
  std::filesystem::path proc_root = "/proc";

  std::string meter = "auto";
  std::optional<std::string> meter_scope;
  std::optional<std::int64_t> idle_uw;
  std::optional<std::int64_t> slots;
  std::optional<std::string> chassis;
  std::filesystem::path ipmi_device = "/dev/ipmi0";
  std::string nvml_library = "libnvidia-ml.so.1";
  std::int64_t min_busy_usec = 30'000'000;
  std::filesystem::path prometheus_file;
  int deadline_factor = 1;
};

inline constexpr std::array kHardwareKeys = {"meter",        "meter_scope",      "idle_watts",
                                             "slots",        "chassis",          "ipmi_device",
                                             "nvml_library", "min_busy_seconds", "prometheus_file"};

// Throws std::invalid_argument, which names the key and what it takes.
void set_hardware_key(HardwareConfig& config, std::string_view key, const std::string& value);

}  // namespace jobmeter::node
