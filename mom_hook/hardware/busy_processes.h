#pragma once

// The processes of a run that have used the most CPU time, and the program of each.

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace jobmeter::node {

// More than the ranks that the largest nodes run. It bounds a sample's time and the state's size.
inline constexpr std::size_t kMostBusyProcesses = 512;

struct BusyProcess {
  pid_t pid = 0;
  std::int64_t start_ticks = 0;
  std::int64_t cpu_usec = 0;  // Of all its threads, without its children's.
  std::string program;
};

struct BusyProcesses {
  std::int64_t listed_ticks = 0;  // Uptime, in the unit of `start_ticks`, just before the listing.
  std::vector<BusyProcess> processes;
};

std::int64_t uptime_ticks();

std::vector<BusyProcess> read_busy_processes(const std::set<pid_t>& pids);

// From the target of /proc/PID/exe: valid UTF-8 of a bounded length that keeps the file's name.
std::string program_path(std::string link);

}  // namespace jobmeter::node
