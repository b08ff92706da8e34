// Intel's and AMD's energy counters, through the kernel's powercap zones.

#include <algorithm>
#include <cstdlib>
#include <map>

#include "mom_hook/meters/meter.h"
#include "mom_hook/meters/sysfs.h"
#include "schema/node_hardware.h"

namespace jobmeter::node {
namespace {

constexpr std::int64_t kPackageMaxWatts = 800;
constexpr std::int64_t kDramMaxWatts = 300;
constexpr std::int64_t kPlatformMaxWatts = 3000;
constexpr const char* kPowerLimitFile = "constraint_0_power_limit_uw";

struct Zone {
  std::filesystem::path directory;
  std::string name;
  std::int64_t max_watts = 0;
};

// Sub-zones are listed here as well as inside their parents. The colon keeps out intel-rapl-mmio,
// which repeats a package.
std::vector<Zone> zones_named(const std::filesystem::path& sysfs, std::string_view prefix,
                              std::int64_t max_watts) {
  std::vector<Zone> zones;
  for (const auto& directory : sysfs::list(sysfs / "class/powercap", "intel-rapl:")) {
    const std::string name = sysfs::read_text(directory / "name").value_or("");
    if (name.starts_with(prefix)) zones.push_back({directory, name, max_watts});
  }
  return zones;
}

// Some kernels give each die of an AMD package a zone, all showing the package's one counter. Such
// zones read alike and, unlike Intel's dies, have no power limit.
bool mirrors(const Zone& zone, const Channel& die, const Channel& first_of_package) {
  constexpr std::int64_t kAlikeUj = 50 * kMicro;
  const std::int64_t apart = std::abs(die.value - first_of_package.value);
  return std::min(apart, die.range_uj - apart) < kAlikeUj &&
         !sysfs::present(zone.directory / kPowerLimitFile);
}

std::vector<Channel> read_zones(const std::vector<Zone>& zones) {
  std::vector<Channel> channels;
  std::map<std::string, Channel> first_die_of_package;
  for (const Zone& zone : zones) {
    const auto value = sysfs::read_number(zone.directory / "energy_uj");
    const auto range = sysfs::read_number(zone.directory / "max_energy_range_uj");
    if (!value || !range || *value > *range) return {};
    const Channel channel{.name = zone.directory.filename(),
                          .value = *value,
                          .range_uj = *range,
                          .max_watts = zone.max_watts};
    if (const std::size_t die = zone.name.find("-die-"); die != std::string::npos) {
      const auto [first, is_first] =
          first_die_of_package.emplace(zone.name.substr(0, die), channel);
      if (!is_first && mirrors(zone, channel, first->second)) continue;
    }
    channels.push_back(channel);
  }
  return channels;
}

}  // namespace

// Cores and uncore lie within a package's count. DRAM does not, though it is listed below it.
std::optional<Meter> find_rapl_meter(const std::filesystem::path& sysfs) {
  std::vector<Zone> zones = zones_named(sysfs, "package-", kPackageMaxWatts);
  if (zones.empty()) return std::nullopt;
  const std::vector<Zone> memory = zones_named(sysfs, "dram", kDramMaxWatts);
  zones.insert(zones.end(), memory.begin(), memory.end());
  return Meter{"rapl", std::string(memory.empty() ? kScopeCpu : kScopeCpuMemory),
               [zones] { return read_zones(zones); }};
}

std::optional<Meter> find_psys_meter(const std::filesystem::path& sysfs) {
  std::vector<Zone> zones = zones_named(sysfs, "psys", kPlatformMaxWatts);
  if (zones.empty()) return std::nullopt;
  zones.resize(1);  // There is one platform, even where each package has a zone for it.
  return Meter{"psys", std::string(kScopePlatform), [zones] { return read_zones(zones); }};
}

std::optional<std::int64_t> rapl_power_limit_watts(const std::filesystem::path& sysfs) {
  std::int64_t total = 0;
  for (const Zone& zone : zones_named(sysfs, "package-", kPackageMaxWatts)) {
    const std::int64_t watts =
        sysfs::read_number(zone.directory / kPowerLimitFile).value_or(0) / kMicro;
    // Firmware says "no limit" with 0 or with about 4,095 W.
    if (watts == 0 || watts > zone.max_watts) return std::nullopt;
    total += watts;
  }
  return total > 0 ? std::optional(total) : std::nullopt;
}

}  // namespace jobmeter::node
