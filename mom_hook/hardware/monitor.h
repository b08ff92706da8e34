#pragma once

// Energy, frequency and placement of the open runs, for the hooks and the service. Each step has
// two halves: a reading, which may be slow and needs no lock, and a quick update, which needs
// Lock::kHardware.

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "mom_hook/hardware/energy_accounts.h"
#include "mom_hook/hardware/hardware_config.h"
#include "mom_hook/hardware/observation.h"
#include "mom_hook/hardware/run_figures.h"
#include "schema/node_record.h"

namespace jobmeter::node {

inline constexpr const char* kHardwareStateFile = "hardware.json";

using HardwareFigures = std::map<std::string, RunFigures>;  // By run key.

void put_in_record(const RunFigures& figures, NodeRecord& record);

class HardwareMonitor {
 public:
  HardwareMonitor(HardwareConfig config, const std::filesystem::path& state_dir);

  HardwareReading read_for_hook(const WatchedRun& own) const;
  HardwareReading read_for_sample(std::span<const WatchedRun> open) const;

  // `cpu_times` has every open run, the one that opens or closes included.
  void open(const HardwareReading& reading, const std::string& key,
            const CpuTimes& cpu_times) const;
  HardwareFigures sample(const HardwareReading& reading, const CpuTimes& cpu_times) const;
  RunFigures close(const HardwareReading& reading, const std::string& key,
                   const CpuTimes& cpu_times) const;

  // Writes the Prometheus textfile, if the config asks for one.
  void export_metrics(std::span<const NodeRecord> running) const;

 private:
  HardwareConfig config_;
  std::filesystem::path state_file_;
};

}  // namespace jobmeter::node
