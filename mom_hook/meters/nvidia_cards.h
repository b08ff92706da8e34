#pragma once

// The cards that NVIDIA's kernel driver lists in /proc. Unlike NVML, it lists them all inside a
// job's cgroup too.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace jobmeter::node {

struct NvidiaCard {
  std::int64_t minor = 0;  // The N of /dev/nvidiaN.
  std::string name;        // Its UUID, or else that number.
  bool has_slices = false;
};

// In the order of their PCI addresses, as NVML numbers them. None if any cannot be read.
std::vector<NvidiaCard> read_nvidia_cards(const std::filesystem::path& proc_root);

}  // namespace jobmeter::node
