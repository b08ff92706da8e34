#include "mom_hook/hardware/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "mom_hook/hardware/cpu_load.h"
#include "mom_hook/hardware/health.h"
#include "mom_hook/hardware/monitor.h"
#include "parsers/text.h"

namespace jobmeter::node {
namespace {

constexpr const char* kCheckUsage =
    R"(Usage: jobmeter-node [--config FILE] check [--torque] [--unknown-ok]

Says whether this node's CPUs are slow. Exit status: 0 no, 1 slow, 2 below their own minimum,
3 cannot tell.

  --torque       for MOM's $node_check_script: begin with ERROR if the CPUs are below their minimum
  --unknown-ok   exit 0 instead of 3, for checkers that take any other status for a fault
)";

// Keeps `cpu` busy long enough for its governor to answer, and reads it a few times meanwhile.
std::vector<std::int64_t> probe_cpu(const HardwareConfig& config, int cpu) {
  constexpr std::int64_t kSpinUsec = 100'000;
  if (read_frequencies(config, {cpu}).mhz.empty() || !yield_on(cpu)) return {};
  std::vector<std::int64_t> mhz;
  for (std::size_t i = 0; i < kWindowsToWarn; ++i) {
    const std::int64_t until = uptime_usec() + kSpinUsec;
    while (uptime_usec() < until) continue;
    for (const auto& [same_cpu, one] : read_frequencies(config, {cpu}).mhz) mhz.push_back(one);
  }
  return mhz;
}

// An idle CPU is slow by design, so it has to be given work.
std::vector<std::int64_t> probe_slowest_package(const HardwareConfig& config) {
  std::vector<std::int64_t> slowest;
  for (const int cpu : read_package_leaders(config)) {
    const std::vector<std::int64_t> mhz = probe_cpu(config, cpu);
    if (!mhz.empty() && (slowest.empty() || mhz.back() < slowest.back())) slowest = mhz;
  }
  return slowest;
}

std::vector<std::int64_t> busy_mhz(const HardwareConfig& config, const NodeHistory& node) {
  // Once its jobs are gone, a node is judged as it is now: it may have been mended.
  if (node.boot_id == read_boot_id(config) && node.open_runs > 0) {
    std::vector<std::int64_t> mhz = recent_busy_mhz(node, uptime_usec());
    if (mhz.size() >= kWindowsToWarn) return mhz;
  }
  return probe_slowest_package(config);
}

std::string slowness_evidence(const HardwareConfig& config, const NodeFacts& facts) {
  std::string text;
  const auto events = read_throttle_events(config);
  if (events > 0) text += fmt::format("; {} throttle events since boot", *events);
  if (facts.power_limit_w) text += fmt::format("; power limit {} W", *facts.power_limit_w);
  const auto& chassis = config.chassis ? config.chassis : facts.chassis;
  if (chassis) text += "; chassis " + printable(*chassis);
  return text;
}

}  // namespace

int run_check(const HardwareConfig& config, const std::filesystem::path& state_dir,
              std::span<const std::string> args) {
  const auto given = [&](std::string_view option) {
    return std::count(args.begin(), args.end(), option);
  };
  if (given("--help") + given("-h") > 0) {
    fmt::print("{}", kCheckUsage);
    return 0;
  }
  if (given("--torque") + given("--unknown-ok") != std::ssize(args)) {
    fmt::print(stderr, "{}", kCheckUsage);
    return static_cast<int>(Health::kUnknown);
  }
  const NodeFacts facts = read_node_facts(config);
  const auto mhz = busy_mhz(config, load_node_history(state_dir / kHardwareStateFile));
  const auto [health, reason] = judge_health(facts, mhz);
  constexpr std::array kNames = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
  const bool is_slow = health == Health::kWarning || health == Health::kCritical;
  const bool for_torque = given("--torque") > 0;
  fmt::print("{}: {}{}{}\n",
             for_torque && health == Health::kCritical ? "ERROR jobmeter"
                                                       : kNames.at(static_cast<int>(health)),
             reason, is_slow ? slowness_evidence(config, facts) : "",
             mhz.empty() || for_torque ? "" : fmt::format(" | mhz={}", mhz.back()));
  return health == Health::kUnknown && given("--unknown-ok") > 0 ? 0 : static_cast<int>(health);
}

}  // namespace jobmeter::node
