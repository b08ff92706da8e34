#include "mom_hook/hardware/node_facts.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <cstdlib>

#include "mom_hook/meters/meter.h"
#include "mom_hook/meters/sysfs.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

constexpr std::size_t kFirstLinesOnly = 1;

std::filesystem::path cpu_directory(const HardwareConfig& config, int cpu) {
  return config.sysfs_root / "devices/system/cpu" / ("cpu" + std::to_string(cpu));
}

CpuSet online_cpus(const HardwareConfig& config) {
  const auto listed = sysfs::read_text(config.sysfs_root / "devices/system/cpu/online");
  return parse_cpu_list(listed.value_or("0-" + std::to_string(sysconf(_SC_NPROCESSORS_ONLN) - 1)));
}

// The first CPU of each group, given the topology file in which a CPU lists its group.
CpuSet group_leaders(const HardwareConfig& config, const char* siblings_file) {
  CpuSet leaders;
  CpuSet covered;
  for (const int cpu : online_cpus(config)) {
    if (covered.contains(cpu)) continue;
    leaders.insert(cpu);
    const auto siblings = sysfs::read_text(cpu_directory(config, cpu) / "topology" / siblings_file);
    covered.merge(parse_cpu_list(siblings.value_or("")));
  }
  return leaders;
}

std::string read_core_leaders(const HardwareConfig& config) {
  if (!sysfs::present(cpu_directory(config, 0) / "topology/thread_siblings_list")) return "";
  return format_cpu_list(group_leaders(config, "thread_siblings_list"));
}

std::optional<std::int64_t> plausible_mhz(double mhz) {
  constexpr double kLowest = 50;
  constexpr double kHighest = 10'000;
  if (!(mhz >= kLowest && mhz <= kHighest)) return std::nullopt;
  return std::llround(mhz);
}

std::optional<std::int64_t> read_khz_as_mhz(const std::filesystem::path& file) {
  return plausible_mhz(static_cast<double>(sysfs::read_number(file).value_or(0)) / 1000);
}

// The value of each line "key : value" in /proc/cpuinfo.
std::vector<std::string> cpuinfo_values(std::string_view cpuinfo, std::string_view key) {
  std::vector<std::string> values;
  for (const std::string_view line : split(cpuinfo, "\n", EmptyParts::kDrop)) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with(key) && colon != std::string_view::npos) {
      values.emplace_back(line.substr(colon + 2));
    }
  }
  return values;
}

std::optional<std::string> read_dmi(const HardwareConfig& config, const char* name) {
  constexpr std::array kPlaceholders = {"Not Specified",  "Not Available", "Not Applicable",
                                        "Default string", "To be filled",  "Chassis Serial",
                                        "System Serial",  "0123456789",    "123456789",
                                        "Unknown",        "None",          "N/A"};
  auto text = sysfs::read_text(config.sysfs_root / "class/dmi/id" / name);
  if (!text || text->find_first_not_of("0 .-") == std::string::npos) return std::nullopt;
  for (const char* placeholder : kPlaceholders) {
    if (boost::istarts_with(*text, placeholder)) return std::nullopt;
  }
  return text;
}

// Arm's /proc/cpuinfo names no model, so there the server's has to do.
std::optional<std::string> read_cpu_model(const HardwareConfig& config) {
  const auto cpuinfo = sysfs::read_text(config.proc_root / "cpuinfo", kFirstLinesOnly);
  const auto names = cpuinfo_values(cpuinfo.value_or(""), "model name");
  if (names.empty()) return read_dmi(config, "product_name");
  return names.front().substr(0, names.front().find_last_not_of(' ') + 1);
}

std::optional<std::int64_t> read_base_mhz(const std::filesystem::path& cpu,
                                          const std::string& model) {
  if (const auto mhz = read_khz_as_mhz(cpu / "cpufreq/base_frequency")) return mhz;
  const auto nominal = sysfs::read_number(cpu / "acpi_cppc/nominal_freq").value_or(0);
  if (const auto mhz = plausible_mhz(static_cast<double>(nominal))) return mhz;
  const std::size_t at = model.rfind('@');  // "... CPU @ 2.40GHz"
  if (at == std::string::npos || !model.ends_with("GHz")) return std::nullopt;
  return plausible_mhz(std::strtod(model.c_str() + at + 1, nullptr) * 1000);
}

std::optional<std::int64_t> read_power_limit(const HardwareConfig& config) {
  const auto node = cray_power_cap_watts(config.sysfs_root);
  const auto packages = rapl_power_limit_watts(config.sysfs_root);
  if (node && packages) return std::min(node, packages);
  return node ? node : packages;
}

// Where firmware sets the frequency there is no cpufreq driver, but x86 still measures it. A guest
// is told a constant, which is no measurement.
Frequencies cpuinfo_frequencies(const HardwareConfig& config, const CpuSet& cpus) {
  Frequencies found{.source = "cpuinfo"};
  const std::string cpuinfo = sysfs::read_text(config.proc_root / "cpuinfo").value_or("");
  const auto numbers = cpuinfo_values(cpuinfo, "processor");
  const auto speeds = cpuinfo_values(cpuinfo, "cpu MHz");
  if (cpuinfo.find(" hypervisor") != std::string::npos || numbers.size() != speeds.size())
    return {};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto cpu = static_cast<int>(sysfs::parse_number(numbers[i]).value_or(-1));
    const auto mhz = plausible_mhz(std::strtod(speeds[i].c_str(), nullptr));
    if (mhz && cpus.contains(cpu)) found.mhz[cpu] = *mhz;
  }
  return found;
}

}  // namespace

NodeFacts read_node_facts(const HardwareConfig& config, const NodeFacts& known) {
  const std::filesystem::path cpu = cpu_directory(config, 0);
  const auto model = known.cpu_model ? known.cpu_model : read_cpu_model(config);
  return {.cpu_count = std::ssize(online_cpus(config)),
          .cpu_model = model,
          .chassis = read_dmi(config, "chassis_serial"),
          .min_mhz = read_khz_as_mhz(cpu / "cpufreq/cpuinfo_min_freq"),
          .base_mhz = read_base_mhz(cpu, model.value_or("")),
          .limit_mhz = read_khz_as_mhz(cpu / "cpufreq/scaling_max_freq"),
          .power_limit_w = read_power_limit(config),
          .core_leaders = read_core_leaders(config)};
}

std::string read_boot_id(const HardwareConfig& config) {
  return sysfs::read_text(config.proc_root / "sys/kernel/random/boot_id").value_or("");
}

std::optional<std::int64_t> read_node_busy_usec(const HardwareConfig& config) {
  // The first line is "cpu user nice system idle iowait irq softirq ...", in clock ticks.
  const auto text = sysfs::read_text(config.proc_root / "stat", kFirstLinesOnly).value_or("");
  const auto words = split_words(std::string_view(text).substr(0, text.find('\n')));
  if (words.size() < 8) return std::nullopt;
  std::int64_t ticks = 0;
  for (const int column : {1, 2, 3, 6, 7}) ticks += sysfs::parse_number(words[column]).value_or(0);
  return ticks * (kMicro / sysconf(_SC_CLK_TCK));
}

std::optional<std::int64_t> read_throttle_events(const HardwareConfig& config) {
  const auto count = [&](int cpu, const char* name) {
    return sysfs::read_number(cpu_directory(config, cpu) / "thermal_throttle" / name);
  };
  if (!count(0, "core_throttle_count")) return std::nullopt;
  // A core's count repeats on each of its threads, and a package's on each of its CPUs.
  std::int64_t events = 0;
  for (const int cpu : group_leaders(config, "thread_siblings_list")) {
    events += count(cpu, "core_throttle_count").value_or(0);
  }
  for (const int cpu : read_package_leaders(config)) {
    events += count(cpu, "package_throttle_count").value_or(0);
  }
  return events;
}

CpuSet read_package_leaders(const HardwareConfig& config) {
  const bool has_topology = sysfs::present(cpu_directory(config, 0) / "topology");
  return has_topology ? group_leaders(config, "core_siblings_list") : CpuSet{0};
}

Frequencies read_frequencies(const HardwareConfig& config, const CpuSet& cpus,
                             std::span<const char* const> sources) {
  // A CPU without a tick measures nothing, and the kernel then shows the driver's guess, which is
  // often the minimum. Only cpuinfo_cur_freq asks the hardware.
  CpuSet ticking = cpus;
  const auto tickless = sysfs::read_text(config.sysfs_root / "devices/system/cpu/nohz_full");
  for (const int cpu : parse_cpu_list(tickless.value_or(""))) ticking.erase(cpu);
  if (cpus.empty()) return {};
  for (const char* source : sources) {
    Frequencies found{.source = source};
    if (found.source == "cpuinfo" && !ticking.empty()) return cpuinfo_frequencies(config, ticking);
    if (!sysfs::present(cpu_directory(config, *cpus.begin()) / "cpufreq" / source)) continue;
    for (const int cpu : found.source == "cpuinfo_cur_freq" ? cpus : ticking) {
      const auto mhz = read_khz_as_mhz(cpu_directory(config, cpu) / "cpufreq" / source);
      if (mhz) found.mhz[cpu] = *mhz;
    }
    if (!found.mhz.empty()) return found;
  }
  return {};
}

}  // namespace jobmeter::node
