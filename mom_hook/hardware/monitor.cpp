#include "mom_hook/hardware/monitor.h"

#include <algorithm>

#include "mom_hook/hardware/history.h"
#include "mom_hook/hardware/prometheus.h"
#include "mom_hook/hardware/usage.h"
#include "mom_hook/system/files.h"

namespace jobmeter::node {

void put_in_record(const RunFigures& figures, NodeRecord& record) {
  record.hardware = figures.hardware;
  record.programs = programs_for_record(figures.programs, record.cpu_usec);
  record.timeline.reset();
  if (!figures.timeline) return;
  NodeTimeline timeline = *figures.timeline;
  // The hardware is read a moment after the record's end, and a step may have begun in between.
  const std::int64_t last_ms = std::max<std::int64_t>(record.closed_ms - record.opened_ms - 1, 0);
  const auto steps = static_cast<std::size_t>(last_ms / 1000 / timeline.step_s + 1);
  for_each_series(timeline, [&](const char*, NodeTimeline::Series& series) {
    series.resize(std::min(series.size(), steps));
  });
  record.timeline = to_text(timeline);
}

HardwareMonitor::HardwareMonitor(HardwareConfig config, const std::filesystem::path& state_dir)
    : config_(std::move(config)), state_file_(state_dir / kHardwareStateFile) {}

HardwareReading HardwareMonitor::read_for_hook(const WatchedRun& own) const {
  return observe_for_hook(config_, load_node_history(state_file_), own);
}

HardwareReading HardwareMonitor::read_for_sample(std::span<const WatchedRun> open) const {
  return observe_for_sample(config_, load_node_history(state_file_), open);
}

void HardwareMonitor::open(const HardwareReading& reading, const std::string& key,
                           const CpuTimes& cpu_times) const {
  HardwareState state = load_hardware_state(state_file_);
  record_opening(state, config_, reading, key, cpu_times);
  save_hardware_state(state_file_, state);
}

HardwareFigures HardwareMonitor::sample(const HardwareReading& reading,
                                        const CpuTimes& cpu_times) const {
  HardwareState state = load_hardware_state(state_file_);
  record_sample(state, config_, reading, cpu_times());
  save_hardware_state(state_file_, state);
  HardwareFigures figures;
  for (const auto& [key, run] : state.runs) {
    figures[key] = describe_run(config_, state.node, run);
    NodeHardware& total = figures[key].hardware;
    describe_idle_times(run, total);
    // These become the run's record if the node goes down, or if closing it fails.
    if (total.node_energy_uj || total.gpu_energy_uj) total.energy_gaps.emplace_back(kUnfinishedGap);
  }
  return figures;
}

RunFigures HardwareMonitor::close(const HardwareReading& reading, const std::string& key,
                                  const CpuTimes& cpu_times) const {
  HardwareState state = load_hardware_state(state_file_);
  RunFigures figures = record_closing(state, config_, reading, key, cpu_times);
  save_hardware_state(state_file_, state);
  return figures;
}

void HardwareMonitor::export_metrics(std::span<const NodeRecord> running) const {
  if (config_.prometheus_file.empty()) return;
  replace_file(config_.prometheus_file,
               prometheus_text(config_, load_node_history(state_file_), running), Sync::kNo);
  // node_exporter does not run as root.
  std::filesystem::permissions(config_.prometheus_file, std::filesystem::perms{0644});
}

}  // namespace jobmeter::node
