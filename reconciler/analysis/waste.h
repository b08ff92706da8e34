#pragma once

// Runs that used little of the cores, GPUs or memory that they were given.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/usage.h"
#include "reconciler/billing/policy.h"
#include "reconciler/model/names.h"

namespace jobmeter {

inline constexpr std::int64_t kWastefulBelowPercent = 25;

enum class Wasted : std::uint8_t { kCores, kGpus, kMemory };
inline constexpr std::array kWastedNames = {"cores", "gpus", "memory"};
template <>
inline constexpr Names kNames<Wasted> = kWastedNames;

struct WasteRule {
  std::int64_t below_percent = kWastefulBelowPercent;
  std::optional<Wasted> only;

  bool is_usual() const { return below_percent == kWastefulBelowPercent && !only; }
  bool looks_at(Wasted kind) const { return only.value_or(kind) == kind; }
  bool is_little(std::int64_t used, std::int64_t given) const {
    return __int128{used} * 100 < __int128{given} * below_percent;
  }
};

struct Waste {
  std::optional<std::int64_t> occupied_core_s;  // With the whole nodes of an exclusive run.
  std::int64_t usable_core_s = 0;               // The part that it could have kept busy.
  // Each is set only if the run wasted that resource.
  std::optional<std::int64_t> idle_core_s;
  std::optional<std::int64_t> idle_gpu_s;
  std::optional<std::int64_t> idle_memory_bytes;

  bool operator==(const Waste&) const = default;
};

// Whether the run could have asked for 4 GiB less on each node.
bool has_memory_to_spare(std::int64_t given_bytes, std::int64_t needed_bytes,
                         std::optional<std::int64_t> node_count);

// Nothing unless the run surely wasted something. No run is called wasteful on an estimate, a lower
// bound or a logged figure that is in doubt.
std::optional<Waste> waste_of(const BillableRun& run, std::optional<std::int64_t> occupied_core_s,
                              const WasteRule& rule = {});

// What pricing stores beside a run's charge, for the views `runs` and `wasteful_runs`.
struct RunUse {
  std::optional<std::int64_t> usable_core_s;  // Of its own cores, even if it was exclusive.
  std::optional<Waste> waste;

  bool operator==(const RunUse&) const = default;
};
RunUse use_of_run(const BillableRun& run, const Policy& policy);

std::optional<double> idle_memory_gb_s(const Waste& waste, std::int64_t walltime_s);

// Only for the order of lists: a GPU weighs as 16 cores, and 4 GB as one.
double weight_of_waste(double idle_core_s, double idle_gpu_s, double idle_memory_gb_s);
double weight_of_waste(const Waste& waste, std::int64_t walltime_s);

// Of one run, without the cost. `waste` is what waste_of() gives for the same rule.
WasteSums waste_sums_of(const ReportedRun& run, const std::optional<Waste>& waste,
                        const WasteRule& rule);

// How many runs wasted how much, and how many could not be judged. `cost` is such as "12.30 EUR".
std::string explain_waste(const WasteSums& sums, const WasteRule& rule, const std::string& cost);

}  // namespace jobmeter
