// The pm_counters of Cray and HPE Cray EX nodes. `energy` includes the accelerators.

#include <limits>

#include "mom_hook/meters/meter.h"
#include "mom_hook/meters/sysfs.h"
#include "schema/node_hardware.h"

namespace jobmeter::node {
namespace {

constexpr const char* kCrayDirectory = "cray/pm_counters";
constexpr std::int64_t kCrayMaxWatts = 20'000;

std::vector<Channel> read_pm_counters(const std::filesystem::path& directory) {
  // The files belong together only if no update, which comes ten times a second, fell between them.
  constexpr int kAttempts = 5;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const auto freshness = sysfs::read_text(directory / "freshness");
    const std::string startup = sysfs::read_text(directory / "startup").value_or("");
    const auto joules = sysfs::read_number(directory / "energy");
    if (!joules || *joules > std::numeric_limits<std::int64_t>::max() / kMicro) break;
    if (freshness == sysfs::read_text(directory / "freshness")) {
      return {{.name = "energy@" + startup, .value = *joules * kMicro, .max_watts = kCrayMaxWatts}};
    }
  }
  return {};
}

}  // namespace

std::optional<Meter> find_cray_meter(const std::filesystem::path& sysfs) {
  const std::filesystem::path directory = sysfs / kCrayDirectory;
  if (!sysfs::present(directory / "energy")) return std::nullopt;
  return Meter{"cray", std::string(kScopeNode),
               [directory] { return read_pm_counters(directory); }};
}

std::optional<std::int64_t> cray_power_cap_watts(const std::filesystem::path& sysfs) {
  const auto watts = sysfs::read_number(sysfs / kCrayDirectory / "power_cap");
  return watts == 0 ? std::nullopt : watts;
}

}  // namespace jobmeter::node
