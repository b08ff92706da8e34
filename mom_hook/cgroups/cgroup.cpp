#include "mom_hook/cgroups/cgroup.h"

#include <fmt/format.h>

#include <algorithm>

#include "mom_hook/system/files.h"
#include "mom_hook/system/words.h"

namespace jobmeter::node {
namespace {

namespace fs = std::filesystem;

std::optional<std::int64_t> stat_value(std::string_view text, std::string_view key) {
  return to_integer(value_after(text, key).value_or(""));
}

// The total is exact, but its parts are counted in ticks. They only give the proportion.
std::optional<CpuTime> read_cpuacct(const fs::path& cgroup) {
  const auto total_ns = to_integer(read_file(cgroup / "cpuacct.usage").value_or(""));
  if (!total_ns) return std::nullopt;
  const std::string stat = read_file(cgroup / "cpuacct.stat").value_or("");
  const auto user_ticks = static_cast<double>(stat_value(stat, "user ").value_or(0));
  const auto system_ticks = static_cast<double>(stat_value(stat, "system ").value_or(0));
  const std::int64_t total_usec = *total_ns / 1000;
  const double system_share = system_ticks / std::max(user_ticks + system_ticks, 1.0);
  const auto system_usec =
      static_cast<std::int64_t>(static_cast<double>(total_usec) * system_share);
  return CpuTime{total_usec, total_usec - system_usec, system_usec};
}

std::vector<fs::path> children_of(const fs::path& cgroup) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator entry(cgroup, error), end; entry != end; entry.increment(error)) {
    if (entry->is_directory(error)) children.push_back(entry->path());
  }
  return children;
}

// Where cpuacct shares its hierarchy with cpu, a new cgroup has no real-time budget. A process that
// may use real-time scheduling would lose that right in it.
bool would_lose_real_time(pid_t pid, const fs::path& cgroup) {
  const auto budget = [](const fs::path& folder) {
    return to_integer(read_file(folder / "cpu.rt_runtime_us").value_or("")).value_or(0);
  };
  return budget(cgroup.parent_path()) != 0 && budget(cgroup) == 0 &&
         may_use_real_time(read_file(fmt::format("/proc/{}/limits", pid)).value_or(""));
}

}  // namespace

CpuTime CpuTime::operator+(const CpuTime& other) const {
  return {total_usec + other.total_usec, user_usec + other.user_usec,
          system_usec + other.system_usec};
}

CpuTime CpuTime::operator-(const CpuTime& other) const {
  const auto less = [](std::int64_t a, std::int64_t b) { return std::max<std::int64_t>(a - b, 0); };
  return {less(total_usec, other.total_usec), less(user_usec, other.user_usec),
          less(system_usec, other.system_usec)};
}

std::optional<CpuTime> read_cpu_time(const fs::path& cgroup) {
  // v1's cpu controller has a cpu.stat too, without these keys.
  const std::string stat = read_file(cgroup / "cpu.stat").value_or("");
  const auto total = stat_value(stat, "usage_usec ");
  const auto user = stat_value(stat, "user_usec ");
  const auto system = stat_value(stat, "system_usec ");
  if (total && user && system) return CpuTime{*total, *user, *system};
  return read_cpuacct(cgroup);
}

std::vector<pid_t> processes_in(const fs::path& cgroup) {
  std::vector<pid_t> pids;
  const std::string listed = read_file(cgroup / "cgroup.procs").value_or("");
  for (const std::string_view line : split_lines(listed)) {
    if (const auto pid = to_integer(line)) pids.push_back(static_cast<pid_t>(*pid));
  }
  for (const fs::path& child : children_of(cgroup)) {
    std::ranges::copy(processes_in(child), std::back_inserter(pids));
  }
  return pids;
}

std::vector<fs::path> find_cgroups(const fs::path& top, const std::string& name) {
  if (top.filename() == name) return {top};
  std::vector<fs::path> found;
  for (const fs::path& child : children_of(top)) {
    std::ranges::copy(find_cgroups(child, name), std::back_inserter(found));
  }
  return found;
}

bool may_use_real_time(std::string_view limits) {
  const std::string_view soft_and_hard = value_after(limits, "Max realtime priority").value_or("0");
  return soft_and_hard.substr(soft_and_hard.rfind(' ') + 1) != "0";
}

void move_process(const ProcessId& process, const fs::path& cgroup) {
  const std::string action = fmt::format("cannot move process {} into", process.pid);
  if (would_lose_real_time(process.pid, cgroup)) {
    throw std::runtime_error(
        fmt::format("{} {}: it would lose real-time scheduling", action, cgroup.string()));
  }
  const Descriptor procs(open((cgroup / "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
  if (!procs) throw errno_error(action, cgroup);
  if (!is_alive(process)) {
    throw std::runtime_error(fmt::format("{} {}: it has ended", action, cgroup.string()));
  }
  const std::string pid = std::to_string(process.pid);
  if (write(procs.get(), pid.data(), pid.size()) < 0) throw errno_error(action, cgroup);
}

bool remove_cgroup(const fs::path& cgroup) {
  if (rmdir(cgroup.c_str()) == 0 || errno == ENOENT) return true;
  // While any process lives, the empty cgroups below may be of use to it.
  if (!processes_in(cgroup).empty()) return false;
  for (const fs::path& child : children_of(cgroup)) remove_cgroup(child);
  return rmdir(cgroup.c_str()) == 0;
}

}  // namespace jobmeter::node
