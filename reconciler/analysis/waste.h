#pragma once

// Runs that used little of the cores they held.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/analysis/reported_run.h"

namespace jobmeter {

inline constexpr std::int64_t kWastefulBelowPercent = 25;

struct WastefulRun {
  std::string run_key;
  std::string user;
  std::string job_name;
  std::optional<std::int64_t> core_count;
  std::int64_t walltime_s = 0;
  std::int64_t core_s = 0;
  std::int64_t cput_s = 0;
  Evidence cput_source = Evidence::kUnknown;
  std::optional<Cost> cost;

  std::int64_t idle_core_s() const { return core_s - cput_s; }
};

// Nobody is accused on an estimate, a lower bound or a logged figure that is in doubt.
class WasteFinder {
 public:
  WasteFinder(std::int64_t below_percent, std::size_t limit)
      : below_percent_(below_percent), limit_(limit) {}

  void add(const ReportedRun& run);

  // The most idle core time first.
  std::vector<WastefulRun> worst() const;

  // How many there are in all, and how many could not be judged.
  std::string summary() const;

 private:
  std::int64_t below_percent_;
  std::size_t limit_;
  std::vector<WastefulRun> heap_;  // The least idle on top.
  std::int64_t found_ = 0;
  double idle_core_s_ = 0;
  std::int64_t unjudged_ = 0;
};

}  // namespace jobmeter
