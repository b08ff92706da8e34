#pragma once

// The sums behind every report.

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "reconciler/analysis/grouping.h"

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

struct Usage {
  std::int64_t runs = 0;
  std::int64_t unbilled_runs = 0;
  Sum core_s;
  double occupied_core_s = 0;  // With the whole nodes of exclusive runs.
  Sum gpu_s;
  Sum cpu_s;  // The corrected figure, of which the next three are the parts.
  double measured_cpu_s = 0;
  double logged_cpu_s = 0;
  double estimated_cpu_s = 0;
  double cpu_s_in_log = 0;  // What the scheduler wrote for the same runs.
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
  std::optional<Cost> cost;

  void add(const ReportedRun& run, const Portion& portion);
  std::optional<double> efficiency() const;
  std::optional<double> mean_wait_s() const;
  // Which energy the CO2e is of. Empty if there is no CO2e.
  std::string explain_co2e() const;
};

class UsageTable {
 public:
  using Rows = std::map<std::string, Usage, std::less<>>;

  UsageTable(GroupBy by, const ReportWindow& window, const Calendar& calendar)
      : by_(by), window_(window), grouping_(by, window, calendar) {}

  void add(const ReportedRun& run);

  GroupBy by() const { return by_; }
  const Rows& rows() const { return rows_; }
  const Usage& total() const { return total_; }

 private:
  GroupBy by_;
  ReportWindow window_;
  Grouping grouping_;
  Rows rows_;
  Usage total_;
};

// Empty if `whole` is 0.
std::optional<double> ratio(double part, double whole);

}  // namespace jobmeter
