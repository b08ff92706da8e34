#pragma once

// Reads every meter, frequency source and GPU of the node over the same seconds, first as the node
// is and then with its CPUs loaded. It changes no state.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "mom_hook/hardware/hardware_config.h"
#include "mom_hook/meters/nvidia_smi.h"

namespace jobmeter::node {

struct TriedMeter {
  std::string name;
  std::string scope;
  bool is_in_use = false;  // It is the one that jobs would get their energy from.
  std::string failure;     // A gap's name. Then it has no watts.
  double before_w = 0;
  double watts = 0;
};

struct TriedFrequency {
  std::string source;
  double mhz = 0;
};

struct TriedGpu {
  std::string model;
  std::string failure;
  bool counts_energy = false;  // Else its watts are sampled.
  GpuFigures ours;
  GpuFigures nvidia_smi;
};

struct MeterTrial {
  bool was_loaded = false;
  std::vector<TriedMeter> meters;
  std::vector<TriedFrequency> frequencies;  // The first is the one in use.
  std::optional<double> timed_mhz;
  std::vector<TriedGpu> gpus;
  std::string gpu_driver;
  // Whether /proc and nvidia-smi list the cards in the same order, if both list them by UUID.
  std::optional<bool> gpu_orders_agree;
};

// A node that `has_jobs`, or that is busy, is read as it is, without a load.
MeterTrial try_meters(const HardwareConfig& config, std::chrono::seconds length, bool has_jobs);

}  // namespace jobmeter::node
