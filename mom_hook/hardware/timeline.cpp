#include "mom_hook/hardware/timeline.h"

#include <algorithm>
#include <utility>

namespace jobmeter::node {
namespace {

enum class StepValue { kMean, kMost };

// Calls `visit` with each series' kind and that member of each of `objects`.
template <typename Visitor, typename... Objects>
void zip_series(const Visitor& visit, Objects&... objects) {
  visit(StepValue::kMean, objects.cpu_percent...);
  visit(StepValue::kMost, objects.memory_mib...);
  visit(StepValue::kMean, objects.gpu_percent...);
  visit(StepValue::kMean, objects.power_w...);
  visit(StepValue::kMean, objects.cpu_mhz...);
}

std::int64_t step_msec_of(const TimelineSums& sums) {
  return std::max<std::int64_t>(sums.step_s, 1) * 1000;
}

std::size_t steps_in(const SeriesSums& series) {
  return std::min(series.msec.size(), series.amount.size());
}

void add_to_step(StepValue kind, SeriesSums& series, std::size_t step, std::int64_t msec,
                 std::int64_t amount) {
  series.msec.resize(std::max(series.msec.size(), step + 1));
  series.amount.resize(series.msec.size());
  series.msec[step] += msec;
  std::int64_t& kept = series.amount[step];
  kept = kind == StepValue::kMean ? kept + amount : std::max(kept, amount);
}

void join_pairs_of_steps(StepValue kind, SeriesSums& series) {
  SeriesSums joined;
  for (std::size_t step = 0; step < steps_in(series); ++step) {
    add_to_step(kind, joined, step / 2, series.msec[step], series.amount[step]);
  }
  series = std::move(joined);
}

}  // namespace

void extend_timeline(TimelineSums& sums, std::int64_t msec, const Stretch& stretch) {
  const std::int64_t begin = sums.length_msec;
  sums.length_msec += msec;
  while (sums.length_msec > step_msec_of(sums) * static_cast<std::int64_t>(kStepsKept)) {
    sums.step_s = 2 * step_msec_of(sums) / 1000;
    zip_series(join_pairs_of_steps, sums);
  }
  const std::int64_t step_msec = step_msec_of(sums);
  const auto spread = [&](StepValue kind, SeriesSums& series, std::optional<std::int64_t> value) {
    if (!value) return;
    for (std::int64_t at = begin; at < sums.length_msec;) {
      const std::int64_t part = std::min(step_msec - at % step_msec, sums.length_msec - at);
      add_to_step(kind, series, static_cast<std::size_t>(at / step_msec), part,
                  kind == StepValue::kMean ? *value * part : *value);
      at += part;
    }
  };
  zip_series(spread, sums, stretch);
}

std::optional<NodeTimeline> describe_timeline(const TimelineSums& sums) {
  const std::int64_t step_msec = step_msec_of(sums);
  const auto steps = static_cast<std::size_t>((sums.length_msec + step_msec - 1) / step_msec);
  NodeTimeline timeline{.step_s = step_msec / 1000};
  bool any_known = false;
  const auto describe = [&](StepValue kind, const SeriesSums& series, NodeTimeline::Series& out) {
    for (std::size_t step = 0; step < std::min(steps, steps_in(series)); ++step) {
      const std::int64_t known = series.msec[step];
      const std::int64_t left = sums.length_msec - static_cast<std::int64_t>(step) * step_msec;
      // A glimpse of a step does not stand for all of it.
      if (known <= 0 || 2 * known < std::min(step_msec, left)) continue;
      out.resize(steps);
      const std::int64_t amount = series.amount[step];
      out[step] = kind == StepValue::kMean ? (amount + known / 2) / known : amount;
      any_known = true;
    }
  };
  zip_series(describe, sums, timeline);
  if (!any_known) return std::nullopt;
  return timeline;
}

}  // namespace jobmeter::node
