#include "reconciler/billing/carbon.h"

#include <algorithm>

namespace jobmeter {
namespace {

std::optional<double> step_at(const StepsByTime& steps, std::int64_t time) {
  const auto next = steps.upper_bound(time);
  return next == steps.begin() ? std::nullopt : std::prev(next)->second;
}

}  // namespace

std::vector<CarbonStep> carbon_steps(const std::vector<CarbonFactor>& factors) {
  StepsByTime grams;
  StepsByTime pues;
  for (const CarbonFactor& factor : factors) {
    if (!factor.grams_per_kwh) continue;
    grams[factor.begin_time] = *factor.grams_per_kwh * factor.pue.value_or(1);
    pues[factor.begin_time] = factor.pue;
  }
  for (const CarbonFactor& factor : factors) {
    for (const CarbonStep& hour : factor.series) {
      const Period period = hour.period;
      const std::optional<double> after = step_at(grams, period.end);
      grams.erase(grams.lower_bound(period.begin), grams.lower_bound(period.end));
      grams[period.begin] =
          hour.grams_per_kwh * factor.pue.value_or(step_at(pues, period.begin).value_or(1));
      grams[period.end] = after;
    }
  }
  std::vector<CarbonStep> steps;
  for (const auto& [time, value] : grams) {
    if (!steps.empty()) steps.back().period.end = std::min(steps.back().period.end, time);
    if (value) steps.push_back({{time, kAllTime.end}, *value});
  }
  return steps;
}

}  // namespace jobmeter
