#include "reconciler/analysis/run_timeline.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jobmeter {
namespace {

enum class Joining : std::uint8_t { kSumOfMeans, kSumOfPeaks, kMeanOfMeans };

struct SeriesKind {
  std::string_view name;
  std::string_view unit;
  NodeTimeline::Series NodeTimeline::*series;
  double per_unit;
  Joining joining;
  std::optional<std::int64_t> given;
  double given_per_unit = 1;
};

// Over the node's steps from `first` up to `beyond`.
std::optional<double> value_over(const NodeTimeline::Series& series, std::size_t first,
                                 std::size_t beyond, Joining joining) {
  double sum = 0;
  double most = 0;
  double known = 0;
  for (std::size_t i = first; i < std::min(beyond, series.size()); ++i) {
    if (!series[i]) continue;
    sum += static_cast<double>(*series[i]);
    most = std::max(most, static_cast<double>(*series[i]));
    ++known;
  }
  if (known == 0) return std::nullopt;
  return joining == Joining::kSumOfPeaks ? most : sum / known;
}

std::size_t step_count(const NodeTimeline& timeline) {
  std::size_t count = 0;
  for_each_series(timeline, [&](const char*, const NodeTimeline::Series& series) {
    count = std::max(count, series.size());
  });
  return count;
}

// In the run's steps, of which the record's first is `offset`.
struct PlacedTimeline {
  const NodeRecord* record = nullptr;
  NodeTimeline timeline;
  std::int64_t offset = 0;
  std::int64_t beyond = 0;
};

RunSeries joined(const SeriesKind& kind, const std::vector<PlacedTimeline>& placed,
                 std::int64_t step_s, std::size_t steps) {
  std::vector<double> sums(steps);
  std::vector<double> known(steps);
  std::vector<double> unknown(steps);
  std::set<std::string_view> hosts;
  for (const auto& [record, timeline, offset, beyond] : placed) {
    const NodeTimeline::Series& series = timeline.*kind.series;
    if (series.empty()) continue;
    hosts.insert(record->host);
    const auto own_step = [&, own_s = timeline.step_s](std::int64_t step) {
      return static_cast<std::size_t>(step * step_s / own_s);
    };
    for (std::int64_t step = offset; step < beyond; ++step) {
      const auto value =
          value_over(series, own_step(step - offset), own_step(step - offset + 1), kind.joining);
      const auto at = static_cast<std::size_t>(step);
      sums[at] += value.value_or(0);
      ++(value ? known : unknown)[at];
    }
  }
  RunSeries result{kind.name,
                   kind.unit,
                   {},
                   std::ssize(hosts),
                   static_cast<double>(kind.given.value_or(0)) / kind.given_per_unit};
  const bool is_mean = kind.joining == Joining::kMeanOfMeans;
  for (std::size_t i = 0; i < steps; ++i) {
    const bool is_known = known[i] > 0 && (is_mean || unknown[i] == 0);
    result.values.push_back(is_known
                                ? std::optional(sums[i] / kind.per_unit / (is_mean ? known[i] : 1))
                                : std::nullopt);
  }
  return result;
}

}  // namespace

RunTimeline timeline_of(const CorrectedRun& corrected) {
  RunTimeline result;
  std::vector<PlacedTimeline> placed;
  std::int64_t first_ms = INT64_MAX;
  for (const NodeRecord& record : corrected.records) {
    const auto timeline = record.timeline ? parse_timeline(*record.timeline) : std::nullopt;
    if (!timeline) continue;
    placed.push_back({&record, *timeline});
    first_ms = std::min(first_ms, record.opened_ms);
    result.step_s = std::max(result.step_s, timeline->step_s);
  }
  std::int64_t steps = 0;
  for (bool fits = placed.empty(); !fits;) {
    steps = 0;
    for (auto& [record, timeline, offset, beyond] : placed) {
      const std::int64_t length_s =
          timeline.step_s * static_cast<std::int64_t>(step_count(timeline));
      offset = ((record->opened_ms - first_ms) / 1000 + result.step_s / 2) / result.step_s;
      beyond = offset + (length_s + result.step_s - 1) / result.step_s;
      steps = std::max(steps, beyond);
    }
    fits = steps <= static_cast<std::int64_t>(kMostTimelineSteps);
    if (!fits) result.step_s *= 2;
  }
  const Run& run = corrected.run;
  for (const SeriesKind& kind :
       {SeriesKind{"CPU", corrected.threads_per_core > 1 ? "threads" : "cores",
                   &NodeTimeline::cpu_percent, 100, Joining::kSumOfMeans, run.core_count},
        SeriesKind{"Memory", "GiB", &NodeTimeline::memory_mib, 1024, Joining::kSumOfPeaks,
                   run.memory_bytes, 1 << 30},
        SeriesKind{"GPU", "GPUs", &NodeTimeline::gpu_percent, 100, Joining::kSumOfMeans,
                   run.gpu_count},
        SeriesKind{"Node power", "W", &NodeTimeline::power_w, 1, Joining::kSumOfMeans},
        SeriesKind{"Frequency", "MHz", &NodeTimeline::cpu_mhz, 1, Joining::kMeanOfMeans}}) {
    RunSeries series = joined(kind, placed, result.step_s, static_cast<std::size_t>(steps));
    if (std::ranges::any_of(series.values, [](const auto& value) { return value.has_value(); }))
      result.series.push_back(std::move(series));
  }
  return result;
}

}  // namespace jobmeter
