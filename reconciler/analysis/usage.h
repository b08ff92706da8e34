// The figures behind every report, of one run or of many.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "reconciler/analysis/reported_run.h"
#include "reconciler/billing/money.h"

namespace jobmeter {

// Unknown until something known is added.
struct Sum {
  std::optional<double> value;

  void add(double more) { value = or_zero() + more; }
  double or_zero() const { return value.value_or(0); }
};

// CPU time that the scheduler's log lacks.
struct Missed {
  std::int64_t runs = 0;
  double measured_s = 0;
  double estimated_s = 0;
  double estimated_low_s = 0;
  double estimated_high_s = 0;

  double all_s() const { return measured_s + estimated_s; }
};

// Of whole runs, counted where they end.
struct WasteSums {
  std::int64_t runs = 0;
  double idle_core_s = 0;
  double idle_gpu_s = 0;
  double idle_memory_gb_s = 0;
  std::optional<Cost> idle_cost;
  // The runs of which that resource could not be judged.
  std::int64_t unjudged_cores = 0;
  std::int64_t unjudged_gpus = 0;
  std::int64_t unjudged_memory = 0;
};

// How much of some use falls to one row of a report.
struct Share {
  double of_time = 1;
  double of_cpu = 1;  // Differs where nodes measured unequal work.
  bool ends = true;   // Runs are counted where they end.
};

struct Usage {
  std::int64_t runs = 0;
  std::int64_t unbilled_runs = 0;
  Sum core_s;
  double occupied_core_s = 0;  // With the whole nodes of exclusive runs.
  double charged_core_s = 0;   // Of the billed runs, as their rates count it.
  Sum gpu_s;
  Sum cpu_s;  // The corrected figure, of which the next three are the parts.
  double measured_cpu_s = 0;
  double logged_cpu_s = 0;
  double estimated_cpu_s = 0;
  double cpu_s_in_log = 0;        // What the scheduler wrote for the same runs.
  double unknown_cpu_core_s = 0;  // Held by the runs whose CPU time is unknown.
  Missed missed;
  // Of the runs whose cores and CPU time are both known. For threads, see usable_core_s().
  double rated_core_s = 0;
  double rated_cpu_s = 0;
  double wait_s = 0;
  std::int64_t waits = 0;
  Sum energy_j;
  double logged_energy_j = 0;
  double metered_core_s = 0;
  Sum co2e_g;
  // The energy behind `co2e_g`, by meter scope.
  std::map<std::string, double, std::less<>> co2e_energy_j;
  WasteSums waste;
  std::optional<Cost> cost;

  void add(const Usage& other, const Share& share = {});

  std::optional<double> efficiency() const;
  std::optional<double> mean_wait_s() const;
  std::optional<double> estimated_share() const;  // Of the CPU time.
  std::optional<double> metered_share() const;    // Of the core time.
  // Which energy the CO2e is of. Empty if there is no CO2e.
  std::string explain_co2e() const;
};

// Which part of a Share a figure goes by.
enum class Divided : std::uint8_t { kByTime, kByCpu, kAtEnd };

// Calls `visit` for each plain figure, with that figure of every `usage`. The order is that
// of the stored sums.
template <typename Visit, typename... Usages>
void for_each_figure(Visit visit, Usages&... usage) {
  using enum Divided;
  visit(kAtEnd, usage.runs...);
  visit(kAtEnd, usage.unbilled_runs...);
  visit(kByTime, usage.core_s...);
  visit(kByTime, usage.occupied_core_s...);
  visit(kByTime, usage.charged_core_s...);
  visit(kByTime, usage.gpu_s...);
  visit(kByCpu, usage.cpu_s...);
  visit(kByCpu, usage.measured_cpu_s...);
  visit(kByCpu, usage.logged_cpu_s...);
  visit(kByCpu, usage.estimated_cpu_s...);
  visit(kByCpu, usage.cpu_s_in_log...);
  visit(kByTime, usage.unknown_cpu_core_s...);
  visit(kAtEnd, usage.missed.runs...);
  visit(kByCpu, usage.missed.measured_s...);
  visit(kByCpu, usage.missed.estimated_s...);
  visit(kByCpu, usage.missed.estimated_low_s...);
  visit(kByCpu, usage.missed.estimated_high_s...);
  visit(kByTime, usage.rated_core_s...);
  visit(kByCpu, usage.rated_cpu_s...);
  visit(kAtEnd, usage.wait_s...);
  visit(kAtEnd, usage.waits...);
  visit(kByTime, usage.energy_j...);
  visit(kByTime, usage.logged_energy_j...);
  visit(kByTime, usage.metered_core_s...);
  visit(kByTime, usage.co2e_g...);
  visit(kAtEnd, usage.waste.runs...);
  visit(kAtEnd, usage.waste.idle_core_s...);
  visit(kAtEnd, usage.waste.idle_gpu_s...);
  visit(kAtEnd, usage.waste.idle_memory_gb_s...);
  visit(kAtEnd, usage.waste.unjudged_cores...);
  visit(kAtEnd, usage.waste.unjudged_gpus...);
  visit(kAtEnd, usage.waste.unjudged_memory...);
}

// Without what follows from the policy: its charge, its whole nodes and its waste.
Usage usage_of(const ReportedRun& run);

// The whole stays exact.
Cost part_of(Cost cost, double share);

// Empty if `whole` is 0.
std::optional<double> ratio(double part, double whole);

}  // namespace jobmeter
