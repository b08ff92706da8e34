#pragma once

#include <array>

#include "reconciler/analysis/usage.h"
#include "reconciler/analysis/utilisation.h"
#include "reconciler/analysis/waits.h"
#include "reconciler/analysis/waste.h"

namespace jobmeter {

// All that the report for management shows of one period, summed up in one pass over its runs.
struct ReportSums {
  ReportSums(GroupBy by, const ReportWindow& covered, const Calendar& calendar,
             Utilisation of_running);

  void add(const ReportedRun& run);

  ReportWindow window;
  UsageTable chosen;  // By `by`.
  UsageTable days;
  UsageTable months;
  UsageTable users;
  UsageTable diagnoses;
  UsageTable outcomes;
  UsageTable parents;
  bool has_parents = false;
  Utilisation utilisation;
  Waits waits;
  WasteFinder waste;
  // Core hours by tenth of efficiency, and by whether CPU time is measured, logged or estimated.
  std::array<std::array<double, 3>, 10> efficiencies{};
};

}  // namespace jobmeter
