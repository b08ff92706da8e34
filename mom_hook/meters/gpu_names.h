#pragma once

// A GPU goes by its UUID, or by the N of /dev/nvidiaN.

#include <string_view>

namespace jobmeter::node {

// Before a scheduler's own number for a GPU, where it is not certain which card that is.
inline constexpr char kUnidentifiedMark = '?';

inline bool is_unidentified_gpu(std::string_view gpu) { return gpu.starts_with(kUnidentifiedMark); }

// A part of a card that MIG has split. It has its own memory, but no meter and no busy time.
inline bool is_gpu_slice(std::string_view gpu) { return gpu.starts_with("MIG-"); }

inline bool is_gpu_uuid(std::string_view gpu) {
  return gpu.starts_with("GPU-") || is_gpu_slice(gpu);
}

inline bool has_own_meter(std::string_view gpu) {
  return !is_unidentified_gpu(gpu) && !is_gpu_slice(gpu);
}

}  // namespace jobmeter::node
