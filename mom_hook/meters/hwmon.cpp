// Energy and power sensors of the kernel's hwmon class, ACPI's power meters among them.

#include <algorithm>
#include <map>

#include "mom_hook/meters/meter.h"
#include "mom_hook/meters/sysfs.h"
#include "schema/node_hardware.h"

namespace jobmeter::node {
namespace {

constexpr std::int64_t kHwmonMaxWatts = 20'000;
constexpr std::int64_t kLongestWindowMs = 86'400'000;

using SensorFiles = std::vector<std::filesystem::path>;

// Older drivers keep their files one level down, with the device.
std::vector<std::filesystem::path> chips_named(const std::filesystem::path& sysfs,
                                               std::string_view name) {
  std::vector<std::filesystem::path> chips;
  for (const auto& entry : sysfs::list(sysfs / "class/hwmon", "hwmon")) {
    const auto chip = sysfs::present(entry / "name") ? entry : entry / "device";
    if (sysfs::read_text(chip / "name") == name) chips.push_back(chip);
  }
  return chips;
}

// The files named like `kind`, a number and `suffix`.
SensorFiles sensors_of(const std::filesystem::path& chip, std::string_view kind,
                       std::string_view suffix) {
  SensorFiles files;
  for (const auto& file : sysfs::list(chip, kind)) {
    const std::string name = file.filename();
    const std::size_t underscore = name.find('_');
    if (underscore == std::string::npos || name.substr(underscore) != suffix) continue;
    // amd_energy also has a counter per core, which its socket's counter includes.
    const auto label = sysfs::read_text(chip / (name.substr(0, underscore) + "_label"));
    if (!label || !label->starts_with("Ecore")) files.push_back(file);
  }
  return files;
}

std::vector<Channel> read_sensors(const SensorFiles& files) {
  std::vector<Channel> channels;
  for (const auto& file : files) {
    const auto value = sysfs::read_number(file);
    if (!value) return {};
    const auto window_ms = sysfs::read_number(file.string() + "_interval").value_or(0);
    channels.push_back({.name = file,
                        .is_power = file.filename().native().starts_with("power"),
                        .value = *value,
                        .max_watts = kHwmonMaxWatts,
                        .window_usec = std::min(window_ms, kLongestWindowMs) * 1000});
  }
  return channels;
}

std::optional<Meter> meter_of_sensors(const std::string& name, std::string_view scope,
                                      const SensorFiles& files) {
  if (files.empty()) return std::nullopt;
  return Meter{name, std::string(scope), [files] { return read_sensors(files); }};
}

}  // namespace

std::optional<Meter> find_hwmon_meter(const std::filesystem::path& sysfs, const std::string& chip) {
  SensorFiles files;
  for (const auto& directory : chips_named(sysfs, chip)) {
    SensorFiles best = sensors_of(directory, "energy", "_input");
    if (best.empty()) best = sensors_of(directory, "power", "_input");
    if (best.empty()) best = sensors_of(directory, "power", "_average");
    files.insert(files.end(), best.begin(), best.end());
  }
  return meter_of_sensors("hwmon:" + chip, chip == "amd_energy" ? kScopeCpu : kScopeUnknown, files);
}

// A server has one ACPI meter, for the whole node. NVIDIA's Grace has several per socket, one
// inside the other, which their descriptions tell apart.
std::optional<Meter> find_acpi_meter(const std::filesystem::path& sysfs) {
  std::map<std::string_view, SensorFiles> by_scope;
  for (const auto& chip : chips_named(sysfs, "power_meter")) {
    if (sysfs::read_number(chip / "power1_is_battery") == 1) continue;
    const std::string about = sysfs::read_text(chip / "power1_oem_info").value_or("");
    const auto file = chip / "power1_average";
    if (about.starts_with("Module Power Socket")) {
      by_scope[kScopeModule].push_back(file);
    } else if (about.starts_with("Grace Power Socket")) {
      by_scope[kScopeCpu].push_back(file);
    } else if (about.find("Power Socket") == std::string::npos && by_scope[kScopeNode].empty()) {
      by_scope[kScopeNode].push_back(file);
    }
  }
  for (const std::string_view scope : {kScopeNode, kScopeModule, kScopeCpu}) {
    if (auto meter = meter_of_sensors("acpi", scope, by_scope[scope])) return meter;
  }
  return std::nullopt;
}

}  // namespace jobmeter::node
