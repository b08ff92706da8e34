#include "mom_hook/hardware/monitor.h"

#include "mom_hook/hardware/history.h"
#include "mom_hook/hardware/prometheus.h"
#include "mom_hook/system/files.h"

namespace jobmeter::node {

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
    NodeHardware& total = figures[key] = describe_run(config_, state.node, run);
    // These become the run's record if the node goes down, or if closing it fails.
    if (total.node_energy_uj || total.gpu_energy_uj) total.energy_gaps.emplace_back("unfinished");
  }
  return figures;
}

NodeHardware HardwareMonitor::close(const HardwareReading& reading, const std::string& key,
                                    const CpuTimes& cpu_times) const {
  HardwareState state = load_hardware_state(state_file_);
  NodeHardware figures = record_closing(state, config_, reading, key, cpu_times);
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
