#pragma once

// What holds when: sets of times, and counts that change over time.

#include <cstdint>
#include <map>
#include <vector>

#include "reconciler/model/calendar.h"

namespace jobmeter {

// What is added twice counts once.
class TimeSet {
 public:
  void add(Period time);
  std::vector<Period> parts_in(Period period) const;  // In order, with gaps between them.

 private:
  std::map<std::int64_t, std::int64_t> ends_;  // By their beginnings.
};

// A number of cores that changes over time.
class CoreSteps {
 public:
  void add(Period time, double cores);
  std::vector<double> core_s_of(const std::vector<Period>& days) const;  // Which are in order.

 private:
  std::map<std::int64_t, double> changes_;
};

}  // namespace jobmeter
