#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "reconciler/figures/history.h"

namespace jobmeter {

using LoadDay = std::function<std::vector<RunProfile>(std::int64_t day)>;
using VisitDay =
    std::function<void(std::int64_t day, std::span<const RunProfile> profiles, const History&)>;

// Visits each of `days`, which are in order, with the history that its estimates may use. A day's
// history is the same whichever other days are visited.
class Sweep {
 public:
  explicit Sweep(std::span<const std::int64_t> days) : unvisited_(days) {}

  // The days whose profiles add() must be given, in this order.
  std::vector<std::int64_t> days_to_add() const;

  // Visits the day whose history this completes, if there is one.
  void add(std::int64_t day, std::vector<RunProfile> profiles, const VisitDay& visit);

 private:
  std::span<const std::int64_t> unvisited_;
  History history_;
  std::map<std::int64_t, std::vector<RunProfile>> ahead_;
};

// A whole sweep.
void sweep_days(std::span<const std::int64_t> days, const LoadDay& load, const VisitDay& visit);

}  // namespace jobmeter
