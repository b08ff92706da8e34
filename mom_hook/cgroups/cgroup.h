#pragma once

// One cgroup, named by its directory, in v2 or in v1's cpuacct. No controller is ever switched on
// and no limit is ever written.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "mom_hook/system/processes.h"

namespace jobmeter::node {

struct CpuTime {
  std::int64_t total_usec = 0;
  std::int64_t user_usec = 0;
  std::int64_t system_usec = 0;

  CpuTime operator+(const CpuTime& other) const;
  CpuTime operator-(const CpuTime& other) const;  // Stops at zero.
  bool operator==(const CpuTime&) const = default;
};

// The CPU time of all that ever ran in the cgroup or below it. Nothing if the cgroup has gone.
std::optional<CpuTime> read_cpu_time(const std::filesystem::path& cgroup);

// The processes in the cgroup and below it.
std::vector<pid_t> processes_in(const std::filesystem::path& cgroup);

// Every cgroup of that name below `top`.
std::vector<std::filesystem::path> find_cgroups(const std::filesystem::path& top,
                                                const std::string& name);

// From the text of /proc/PID/limits.
bool may_use_real_time(std::string_view limits);

// Throws if the process has gone, or could not be moved unharmed.
void move_process(const ProcessId& process, const std::filesystem::path& cgroup);

// Removes the cgroup and those below it, unless processes remain. Returns whether it has gone.
bool remove_cgroup(const std::filesystem::path& cgroup);

}  // namespace jobmeter::node
