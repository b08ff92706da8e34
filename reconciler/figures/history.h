#pragma once

// Estimates a run's CPU time from the trusted runs most like it.

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "reconciler/figures/profile.h"

namespace jobmeter {

// An estimate looks this far, in UTC days, so a new day revises only the last few.
inline constexpr std::int64_t kHistoryDaysBack = 60;
inline constexpr std::int64_t kHistoryDaysAhead = 2;

// Whether an estimate on this basis rests on the same user's work.
bool is_comparable_basis(std::string_view basis);

std::int64_t day_of(std::int64_t time);

// Puts one day's profiles into the order that History needs.
void sort_profiles(std::vector<RunProfile>& profiles);

// Caps the figure and its range at `core_s`.
Estimate within_cores(Estimate estimate, std::int64_t core_s);

// A window that slides over the days in order.
class History {
 public:
  // Takes the trusted runs among one day's sorted profiles.
  void add_day(std::span<const RunProfile> profiles);

  // The days added must be those up to kHistoryDaysAhead after the run's own.
  Estimate estimate(const RunProfile& run) const;

  // Frees what no run that ends on `day` or later can use.
  void advance_to(std::int64_t day);

  struct Peer {
    std::int64_t end_time;
    double efficiency;
    std::uint32_t walltime_s;
    std::uint32_t core_count;
  };

 private:
  std::unordered_map<std::uint64_t, std::vector<Peer>> groups_;
  std::size_t added_since_pruning_ = 0;
};

}  // namespace jobmeter
