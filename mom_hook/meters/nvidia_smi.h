#pragma once

// What NVIDIA's own tool says of each card, as a second witness.

#include <optional>
#include <string>
#include <vector>

namespace jobmeter::node {

struct GpuFigures {
  std::optional<double> watts;
  std::optional<double> percent;
  std::optional<double> mebibytes;
};

struct SmiCard {
  std::string uuid;
  std::string driver;
  GpuFigures figures;
};

// In NVML's order. None if nvidia-smi is not on the PATH, or fails.
std::vector<SmiCard> ask_nvidia_smi();

}  // namespace jobmeter::node
