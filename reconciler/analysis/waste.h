#pragma once

// Runs that used little of the cores, GPUs or memory that they were given.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/reported_run.h"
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

struct WastefulRun {
  std::string run_key;
  std::string user;
  std::string job_name;
  std::optional<std::int64_t> core_count;
  std::int64_t walltime_s = 0;
  std::optional<std::int64_t> cput_s;
  Evidence cput_source = Evidence::kUnknown;
  std::optional<Cost> cost;
  Waste waste;

  std::optional<double> idle_memory_gb_s() const;
  std::string wasted() const;  // Such as "cores,memory".
};

// Keeps the `limit` most wasteful of the runs that are added, and counts them all.
class WasteFinder {
 public:
  WasteFinder(WasteRule rule, std::size_t limit) : rule_(rule), limit_(limit) {}

  void add(const ReportedRun& run);

  // The largest waste first.
  std::vector<WastefulRun> worst() const;

  // How many there are in all, and how many could not be judged.
  std::string summary() const;

 private:
  WasteRule rule_;
  std::size_t limit_;
  std::vector<WastefulRun> heap_;  // The least waste on top.
  std::int64_t found_ = 0;
  double idle_core_s_ = 0;
  double idle_gpu_s_ = 0;
  double idle_memory_gb_s_ = 0;
  std::int64_t unjudged_ = 0;
  std::int64_t unwatched_gpus_ = 0;
  std::int64_t unjudged_memory_ = 0;
};

}  // namespace jobmeter
