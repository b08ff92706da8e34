#include "mom_hook/runs/metering.h"

#include "mom_hook/runs/count.h"
#include "mom_hook/system/log.h"

namespace jobmeter::node {
namespace {

HardwareMonitor monitor_of(const Node& node) {
  return {node.config.hardware, node.config.state_dir};
}

WatchedRun watched(const Node& node, const Run& run) {
  WatchedRun result{.key = run.key(),
                    .gpus = node.scheduler->gpus_of(run),
                    .uid = run.uid,
                    .task_cpus = parse_cpu_list(run.task_cpus.value_or(""))};
  for (const Counter& counter : run.counters) {
    if (counter.is_counted()) result.cgroups.push_back(counter.cgroup);
  }
  if (run.first_process && is_alive(*run.first_process)) result.pid = run.first_process->pid;
  return result;
}

// The monitor forgets a run that is missing here, so those that are just closing are included.
CpuTimeByRun cpu_time_by_run(const RunStore& store) {
  CpuTimeByRun times;
  for (const Run& run : store.open_runs()) times[run.key()] = read_usage(run).cpu.total_usec;
  for (const ClosedRun& run : store.closed_runs()) {
    if (run.unwritten_record && is_alive(run.closer)) {
      times[run.key] = parse_node_record(*run.unwritten_record).cpu_usec;
    }
  }
  return times;
}

// A record must not wait for ever behind a process that has been stopped.
FileLock lock_hardware(const Node& node) {
  return node.store.lock(Lock::kHardware, std::chrono::seconds(10));
}

}  // namespace

void meter_opening(const Node& node, const Run& run) {
  attempt([&] {
    const HardwareMonitor monitor = monitor_of(node);
    const HardwareReading reading = monitor.read_for_hook(watched(node, run));
    const FileLock guard = lock_hardware(node);
    monitor.open(reading, run.key(), [&] { return cpu_time_by_run(node.store); });
  });
}

std::optional<RunFigures> meter_closing(const Node& node, const Run& run) {
  std::optional<RunFigures> figures;
  attempt([&] {
    const HardwareMonitor monitor = monitor_of(node);
    const HardwareReading reading = monitor.read_for_hook(watched(node, run));
    const FileLock guard = lock_hardware(node);
    figures = monitor.close(reading, run.key(), [&] { return cpu_time_by_run(node.store); });
  });
  return figures;
}

HardwareFigures meter_sample(const Node& node, const std::vector<Run>& runs) {
  HardwareFigures figures;
  attempt([&] {
    std::vector<WatchedRun> all;
    all.reserve(runs.size());
    for (const Run& run : runs) all.push_back(watched(node, run));
    const HardwareMonitor monitor = monitor_of(node);
    const HardwareReading reading = monitor.read_for_sample(all);
    const FileLock guard = lock_hardware(node);
    figures = monitor.sample(reading, [&] { return cpu_time_by_run(node.store); });
  });
  return figures;
}

}  // namespace jobmeter::node
