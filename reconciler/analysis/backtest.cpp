#include "reconciler/analysis/backtest.h"

#include <algorithm>
#include <cmath>

namespace jobmeter {
namespace {

constexpr std::uint32_t kFolds = 5;

using RunTest = std::function<bool(const RunProfile&)>;
using Scorer = std::function<void(const RunProfile&, const Estimate&)>;

bool lost_its_cput(const RunProfile& run) {
  return run.role == Role::kMeasured && run.remedy != Remedy::kNone;
}

bool is_healthy(const RunProfile& run) {
  return run.role != Role::kToEstimate && run.remedy == Remedy::kNone &&
         run.walltime_s >= kShortestHealthyRunS;
}

Estimate by_core_time(const RunProfile& run) { return {run.core_s, 0, run.core_s}; }

// Estimates the runs that `hide` picks, with none of them as history.
void estimate_hidden(std::span<const std::int64_t> days, const LoadDay& load, const RunTest& hide,
                     const Scorer& score) {
  const auto load_with_hidden = [&](std::int64_t day) {
    std::vector<RunProfile> profiles = load(day);
    std::erase_if(profiles, [](const RunProfile& run) { return run.role == Role::kToEstimate; });
    for (RunProfile& run : profiles) {
      if (!hide(run)) continue;
      run.role = Role::kToEstimate;
      if (run.remedy == Remedy::kNone) run.logged_cput_s = 0;
    }
    return profiles;
  };
  sweep_days(days, load_with_hidden,
             [&](std::int64_t, std::span<const RunProfile> profiles, const History& history) {
               for (const RunProfile& run : profiles) {
                 if (run.role == Role::kToEstimate) score(run, history.estimate(run));
               }
             });
}

std::optional<double> share(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

}  // namespace

void Errors::add(std::int64_t true_s, const Estimate& estimate) {
  const auto error_s = static_cast<double>(std::abs(estimate.cput_s - true_s));
  per_run_.push_back(
      static_cast<float>(error_s / static_cast<double>(std::max<std::int64_t>(true_s, 1))));
  true_s_ += static_cast<double>(true_s);
  estimated_s_ += static_cast<double>(estimate.cput_s);
  error_s_ += error_s;
  if (estimate.low_s <= true_s && true_s <= estimate.high_s) ++within_bounds_;
}

std::optional<double> Errors::median() const {
  if (per_run_.empty()) return std::nullopt;
  std::vector<float> errors = per_run_;
  const auto middle = errors.begin() + runs() / 2;
  std::ranges::nth_element(errors, middle);
  return *middle;
}

std::optional<double> Errors::summed() const { return share(error_s_, true_s_); }

std::optional<double> Errors::of_total() const { return share(estimated_s_ - true_s_, true_s_); }

std::optional<double> Errors::within_bounds() const {
  return share(static_cast<double>(within_bounds_), static_cast<double>(runs()));
}

void run_backtest(std::span<const std::int64_t> days, const LoadDay& load, Backtest& result) {
  for (std::uint32_t fold = 0; fold < kFolds; ++fold) {
    const auto in_fold = [&](const RunProfile& run) {
      return run.identity % kFolds == fold && (is_healthy(run) || lost_its_cput(run));
    };
    estimate_hidden(days, load, in_fold, [&](const RunProfile& run, const Estimate& estimate) {
      const bool healthy = run.remedy == Remedy::kNone;
      (healthy ? result.healthy : result.lost).add(run.trusted_cput_s, estimate);
      (healthy ? result.healthy_by_core_time : result.lost_by_core_time)
          .add(run.trusted_cput_s, by_core_time(run));
    });
  }
  if (result.lost.runs() == 0) return;
  estimate_hidden(days, load, lost_its_cput, [&](const RunProfile& run, const Estimate& estimate) {
    result.lost_from_log_alone.add(run.trusted_cput_s, estimate);
  });
}

}  // namespace jobmeter
