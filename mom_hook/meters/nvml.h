#pragma once

// NVIDIA's GPUs. The library comes with the driver, so it is loaded when it is needed.

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "mom_hook/meters/reading.h"

namespace jobmeter::node {

inline constexpr const char* kNvmlMeter = "nvml";

// A channel for each whole card among `gpus` (see gpu_names.h) that answers, named as in `gpus`.
// With `use_usec`, also reads how busy they were in the last `use_usec` microseconds, or as
// far back as the driver remembers.
MeterReading read_gpus(const std::string& library, const std::set<std::string>& gpus,
                       std::optional<std::int64_t> use_usec, std::chrono::milliseconds deadline);

// The channel of `gpu` alone, or a failure.
MeterReading reading_of_gpu(MeterReading all, const std::string& gpu);

}  // namespace jobmeter::node
