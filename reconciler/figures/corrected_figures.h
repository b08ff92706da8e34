#pragma once

// The corrected figure of a run that has node records.

#include <cstdint>
#include <optional>
#include <string>

#include "reconciler/figures/matching.h"
#include "reconciler/figures/run_energy.h"

namespace jobmeter {

// The figures are absent if the run's only records are strays.
struct Measurement {
  std::optional<std::int64_t> measured_cput_s;
  std::optional<std::int64_t> ambiguous_cput_s;
  std::int64_t measured_node_count = 0;
  std::optional<std::int64_t> cput_s;
  std::optional<std::string> cput_source;  // "measured", "partial" or "logged".
  std::uint32_t flags = 0;
  std::optional<RunEnergy> energy;

  bool operator==(const Measurement&) const = default;
};

std::optional<Measurement> measure(const MatchedRun& match);

}  // namespace jobmeter
