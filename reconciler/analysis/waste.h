#pragma once

// Runs that used little of the cores, GPUs or memory that they held. The view `wasteful_runs` has
// the same rules.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/reported_run.h"
#include "reconciler/model/names.h"

namespace jobmeter {

inline constexpr std::int64_t kWastefulBelowPercent = 25;

enum class Wasted : std::uint8_t { kCores, kGpus, kMemory };
inline constexpr std::array kWastedNames = {"cores", "gpus", "memory"};
template <>
inline constexpr Names kNames<Wasted> = kWastedNames;

struct WastefulRun {
  std::string run_key;
  std::string user;
  std::string job_name;
  std::optional<std::int64_t> core_count;
  std::int64_t walltime_s = 0;
  std::optional<std::int64_t> core_s;  // Of whole nodes, if it was exclusive.
  std::int64_t usable_core_s = 0;      // The part of that which it could have kept busy.
  std::optional<std::int64_t> cput_s;
  Evidence cput_source = Evidence::kUnknown;
  std::optional<Cost> cost;
  // Each only if the run wasted it.
  std::optional<double> idle_core_s;
  std::optional<double> idle_gpu_s;
  std::optional<double> idle_memory_gb_s;

  std::string wasted() const;  // Such as "cores,memory".
};

// Nobody is accused on an estimate, a lower bound or a logged figure that is in doubt.
class WasteFinder {
 public:
  WasteFinder(std::int64_t below_percent, std::size_t limit,
              std::optional<Wasted> only = std::nullopt)
      : below_percent_(below_percent), limit_(limit), only_(only) {}

  void add(const ReportedRun& run);

  // The largest waste first.
  std::vector<WastefulRun> worst() const;

  // How many there are in all, and how many could not be judged.
  std::string summary() const;

 private:
  bool looks_at(Wasted kind) const { return only_.value_or(kind) == kind; }
  bool is_little(std::int64_t used, std::int64_t given) const;
  std::optional<double> idle_core_s(const ReportedRun& run) const;
  std::optional<double> idle_gpu_s(const ReportedRun& run) const;
  std::optional<double> idle_memory_gb_s(const ReportedRun& run) const;
  bool may_waste_memory_unseen(const ReportedRun& run) const;

  std::int64_t below_percent_;
  std::size_t limit_;
  std::optional<Wasted> only_;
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
