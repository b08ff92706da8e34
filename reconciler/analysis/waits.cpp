#include "reconciler/analysis/waits.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace jobmeter {
namespace {

constexpr std::array<std::int64_t, 4> kLargestOfSize = {1, 8, 64, 512};
constexpr std::array kSizeNames = {"1", "2-8", "9-64", "65-512", "513 or more", ""};
constexpr std::size_t kUnknownSize = kSizeNames.size() - 1;

std::size_t size_class_of(const ReportedRun& run) {
  if (run.core_count.value_or(0) <= 0) return kUnknownSize;
  return static_cast<std::size_t>(std::ranges::lower_bound(kLargestOfSize, *run.core_count) -
                                  kLargestOfSize.begin());
}

// Between the two nearest waits, as a spreadsheet's PERCENTILE is.
std::int64_t wait_at_share(const std::vector<std::int64_t>& sorted_s, double share) {
  const double place = share * static_cast<double>(sorted_s.size() - 1);
  const auto low = static_cast<std::size_t>(place);
  const std::int64_t step_s = sorted_s[std::min(low + 1, sorted_s.size() - 1)] - sorted_s[low];
  return sorted_s[low] + std::llround((place - std::floor(place)) * static_cast<double>(step_s));
}

WaitRow wait_row(const std::string& queue, std::size_t size, std::vector<std::int64_t>& waits_s) {
  WaitRow row{queue, kSizeNames.at(size), std::ssize(waits_s)};
  if (waits_s.empty()) return row;
  std::ranges::sort(waits_s);
  row.median_s = wait_at_share(waits_s, 0.5);
  row.p90_s = wait_at_share(waits_s, 0.9);
  row.longest_s = waits_s.back();
  return row;
}

}  // namespace

void Waits::add(const ReportedRun& run) {
  if (!run.wait_s) return;
  waits_s_[{std::string(run.queue), size_class_of(run)}].push_back(
      std::max<std::int64_t>(*run.wait_s, 0));
}

std::vector<WaitRow> Waits::rows(WaitsBy by) const {
  Groups groups;
  for (const auto& [key, waits_s] : waits_s_) {
    auto& group = groups[{by == WaitsBy::kSize ? "" : key.first,
                          by == WaitsBy::kQueue ? kUnknownSize : key.second}];
    group.insert(group.end(), waits_s.begin(), waits_s.end());
  }
  std::vector<WaitRow> found;
  found.reserve(groups.size());
  for (auto& [key, waits_s] : groups) found.push_back(wait_row(key.first, key.second, waits_s));
  return found;
}

WaitRow Waits::total() const {
  std::vector<std::int64_t> all_s;
  for (const auto& group : waits_s_)
    all_s.insert(all_s.end(), group.second.begin(), group.second.end());
  return wait_row("", kUnknownSize, all_s);
}

}  // namespace jobmeter
