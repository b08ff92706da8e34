#pragma once

#include <array>

#include "reconciler/analysis/usage_table.h"
#include "reconciler/analysis/utilisation.h"
#include "reconciler/analysis/waits.h"
#include "reconciler/analysis/waste_finder.h"

namespace jobmeter {

// All that the report for management shows of one period, summed up in one pass.
struct ReportSums {
  ReportSums(const ReportKeys& keys, const ReportWindow& covered, const Calendar& calendar,
             const Payers& payers, std::optional<Utilisation> of_running);

  void add(const UsePart& part);

  ReportWindow window;
  UsageTable chosen;  // By `keys`.
  UsageTable days;
  UsageTable users;
  UsageTable diagnoses;
  UsageTable outcomes;
  UsageTable parents;
  std::optional<Utilisation> utilisation;
  Waits waits;
  WasteFinder waste;
  // Core hours by tenth of efficiency, and by whether CPU time is measured, logged or estimated.
  std::array<std::array<double, kCpuSources>, kEfficiencySteps> efficiencies{};
};

}  // namespace jobmeter
