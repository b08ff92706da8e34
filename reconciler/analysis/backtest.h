#pragma once

// Measures the estimates' error on runs whose CPU time is known.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reconciler/figures/sweep.h"

namespace jobmeter {

// The errors of one method on one set of runs. Each is a share of the true figure.
class Errors {
 public:
  void add(std::int64_t true_s, const Estimate& estimate);

  std::int64_t runs() const { return std::ssize(per_run_); }
  std::optional<double> median() const;
  std::optional<double> summed() const;  // Without regard to sign.
  std::optional<double> of_total() const;
  std::optional<double> within_bounds() const;

 private:
  std::vector<float> per_run_;
  double true_s_ = 0;
  double estimated_s_ = 0;
  double error_s_ = 0;
  std::int64_t within_bounds_ = 0;
};

struct Backtest {
  // Trusted runs with a sound log record, a fifth hidden at a time.
  Errors healthy;
  Errors healthy_by_core_time;  // Walltime x cores.

  // Runs that lost their cput in the log and were measured: `lost` is estimated with four fifths of
  // such runs as history, and `lost_from_log_alone` with none.
  Errors lost;
  Errors lost_from_log_alone;
  Errors lost_by_core_time;
};

// Adds one cluster's runs to `result`.
void run_backtest(std::span<const std::int64_t> days, const LoadDay& load, Backtest& result);

}  // namespace jobmeter
