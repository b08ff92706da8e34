#include "reconciler/analysis/waits.h"

#include <algorithm>
#include <array>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>

namespace jobmeter {
namespace {

constexpr std::array<std::int64_t, 4> kLargestOfSize = {1, 8, 64, 512};
constexpr std::size_t kUnknownSize = kSizeNames.size() - 1;

using SortedWaits = std::vector<const std::vector<std::uint32_t>*>;

// It searches the lists as they are, as merging ten million waits takes a second.
std::int64_t wait_at_place(const SortedWaits& lists, std::int64_t place) {
  const auto lies_before = [&](std::int64_t seconds) {
    std::int64_t count = 0;
    for (const auto* list : lists)
      count += std::ranges::upper_bound(*list, seconds) - list->begin();
    return count <= place;
  };
  std::int64_t low = 0;
  for (std::int64_t high = UINT32_MAX; low < high;) {
    const std::int64_t middle = low + (high - low) / 2;
    lies_before(middle) ? low = middle + 1 : high = middle;
  }
  return low;
}

// Between the two nearest waits, as a spreadsheet's PERCENTILE is.
std::int64_t wait_at_share(const SortedWaits& lists, std::int64_t count, double share) {
  const double place = share * static_cast<double>(count - 1);
  const auto low = static_cast<std::int64_t>(place);
  const std::int64_t low_s = wait_at_place(lists, low);
  const std::int64_t step_s = wait_at_place(lists, std::min(low + 1, count - 1)) - low_s;
  return low_s + std::llround((place - std::floor(place)) * static_cast<double>(step_s));
}

WaitRow wait_row(const std::string& queue, std::size_t size, const SortedWaits& lists) {
  WaitRow row{queue, kSizeNames.at(size)};
  for (const auto* list : lists) row.runs += std::ssize(*list);
  if (row.runs == 0) return row;
  row.median_s = wait_at_share(lists, row.runs, 0.5);
  row.p90_s = wait_at_share(lists, row.runs, 0.9);
  row.longest_s = wait_at_share(lists, row.runs, 1);
  return row;
}

}  // namespace

std::size_t size_class_of(std::optional<std::int64_t> core_count) {
  if (core_count.value_or(0) <= 0) return kUnknownSize;
  return static_cast<std::size_t>(std::ranges::lower_bound(kLargestOfSize, *core_count) -
                                  kLargestOfSize.begin());
}

void Waits::add(const UsePart& part) {
  if (part.waits.empty()) return;
  auto of_queue = waits_s_.find(part.queue);
  if (of_queue == waits_s_.end()) of_queue = waits_s_.emplace(part.queue, Lists()).first;
  // No time is later than kLatestTime, so a wait fits.
  for (const auto& [size_class, seconds] : part.waits)
    of_queue->second.at(size_class).push_back(static_cast<std::uint32_t>(seconds));
  are_sorted_ = false;
}

void Waits::sort() const {
  if (std::exchange(are_sorted_, true)) return;
  for (auto& [queue, lists] : waits_s_) {
    // Three times as fast as std::sort on millions.
    for (auto& list : lists) boost::sort::spreadsort::integer_sort(list.begin(), list.end());
  }
}

std::vector<WaitRow> Waits::rows(WaitsBy by) const {
  sort();
  std::map<std::pair<std::string, std::size_t>, SortedWaits> groups;
  for (const auto& [queue, lists] : waits_s_) {
    for (std::size_t size = 0; size < lists.size(); ++size) {
      if (lists[size].empty()) continue;
      groups[{by == WaitsBy::kSize ? "" : queue, by == WaitsBy::kQueue ? kUnknownSize : size}]
          .push_back(&lists[size]);
    }
  }
  std::vector<WaitRow> found;
  found.reserve(groups.size());
  for (const auto& [key, lists] : groups) found.push_back(wait_row(key.first, key.second, lists));
  return found;
}

WaitRow Waits::total() const {
  sort();
  SortedWaits all;
  for (const auto& [queue, lists] : waits_s_) {
    for (const auto& list : lists) all.push_back(&list);
  }
  return wait_row("", kUnknownSize, all);
}

}  // namespace jobmeter
