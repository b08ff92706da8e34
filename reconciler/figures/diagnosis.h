#pragma once

// What follows from a run's log record alone.

#include <cstdint>

#include "reconciler/model/run.h"

namespace jobmeter {

inline constexpr std::int64_t kLongestWalltimeS = std::int64_t{3} * 365 * 86'400;

// Whether the logged CPU time may lack what ran on any node but the first.
enum class OtherNodes : std::uint8_t {
  kCountedIfLaunched,  // Only if the run is known to have launched no step.
  kMayBeMissed,        // The log does not tell how work was started there.
};

// Sets walltime_s, core_s, gpu_s and the diagnosis from the logged fields.
void derive_usage(Run& run, OtherNodes other_nodes = OtherNodes::kCountedIfLaunched);

Diagnosis diagnose(const Run& run, OtherNodes other_nodes);

enum class Remedy : std::uint8_t { kNone, kSimilarRuns, kScaleFirstNode };

// How to estimate the run's CPU time if no node measured it.
Remedy remedy_for(const Run& run);

}  // namespace jobmeter
