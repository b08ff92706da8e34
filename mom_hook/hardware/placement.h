#pragma once

// Where a run's processes are, and their memory and GPUs, at one moment.

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mom_hook/hardware/busy_processes.h"
#include "mom_hook/hardware/cpu_list.h"
#include "mom_hook/hardware/hardware_config.h"

namespace jobmeter::node {

struct WatchedRun {
  std::string key;                             // Tells this run from every other on the node.
  std::vector<std::filesystem::path> cgroups;  // Those whose CPU time is the run's.
  std::set<std::string> gpus;                  // Those that the scheduler has given it.
  pid_t pid = 0;                               // While it opens: the process that becomes the job.
  std::optional<uid_t> uid;                    // Of its owner.
  CpuSet task_cpus;                            // What its tasks were bound to as they began.
};

struct Placement {
  CpuSet allowed;
  CpuSet inherited;  // What the job's first process was allowed, before the scheduler confined it.
  CpuSet running;    // Where its threads are running now.
  CpuSet counted;    // Where it has spent its time so far, if the kernel counts that.
  std::set<std::string> gpus;
  std::optional<std::int64_t> peak_bytes;  // As the kernel counts it.
  std::optional<std::int64_t> bytes_now;
  std::optional<std::int64_t> process_peak_bytes;  // The highest peak of any one living process.
  std::set<pid_t> processes;
  BusyProcesses busy;
};

// Empty if the process has gone.
CpuSet affinity_of(pid_t pid);

// Reads a handful of files, however large the job is.
Placement read_cgroup_placement(const WatchedRun& run);

// Also looks at each process and thread.
Placement read_full_placement(const HardwareConfig& config, const WatchedRun& run);

}  // namespace jobmeter::node
