#include "reconciler/figures/history.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "reconciler/model/calendar.h"

namespace jobmeter {
namespace {

using Peer = History::Peer;

constexpr std::ptrdiff_t kPeersEachSide = 25;

// From the narrowest group to the widest.
constexpr std::array<std::string_view, 4> kBases = {"same_job_name", "same_user", "same_queue",
                                                    "same_cluster"};

std::uint64_t mixed(std::uint64_t kind, std::uint64_t first, std::uint64_t second) {
  return ((first << 32) | second) * 0x9E3779B97F4A7C15 + kind;
}

std::array<std::uint64_t, kBases.size()> group_keys(const RunProfile& run) {
  return {mixed(0, run.user, run.stem), mixed(1, run.user, 0), mixed(2, run.queue, 0), 3};
}

std::int64_t seconds_of(double share, std::int64_t core_s) {
  constexpr double kMostSeconds = 1e15;
  return std::llround(std::min(share * static_cast<double>(core_s), kMostSeconds));
}

std::span<const Peer> nearest_in_time(std::span<const Peer> peers, std::int64_t end_time) {
  const std::int64_t earliest = (day_of(end_time) - kHistoryDaysBack) * kDayS;
  const auto first = std::ranges::lower_bound(peers, earliest, {}, &Peer::end_time);
  const auto middle = std::ranges::lower_bound(peers, end_time, {}, &Peer::end_time);
  return {middle - std::min(kPeersEachSide, middle - first),
          middle + std::min(kPeersEachSide, peers.end() - middle)};
}

double likeness(std::uint32_t one, std::uint32_t other) {
  return static_cast<double>(std::max(std::min(one, other), 1U)) / std::max({one, other, 1U});
}

struct Vote {
  double efficiency = 0;
  double weight = 0;
};

// A peer of half or twice the walltime, or the cores, counts a quarter.
std::vector<Vote> sorted_votes(const RunProfile& run, std::span<const Peer> peers) {
  std::vector<Vote> votes;
  votes.reserve(peers.size());
  for (const Peer& peer : peers) {
    const double alike =
        likeness(run.walltime_s, peer.walltime_s) * likeness(run.core_count, peer.core_count);
    votes.push_back({peer.efficiency, alike * alike});
  }
  std::ranges::sort(votes, {}, &Vote::efficiency);
  return votes;
}

double weighted_median(const std::vector<Vote>& votes) {
  double half = 0;
  for (const Vote& vote : votes) half += vote.weight / 2;
  std::size_t i = 0;
  double below = votes[0].weight;
  while (below < half && i + 1 < votes.size()) below += votes[++i].weight;
  const bool split_evenly = below == half && i + 1 < votes.size();
  return split_evenly ? (votes[i].efficiency + votes[i + 1].efficiency) / 2 : votes[i].efficiency;
}

Estimate from_peers(const RunProfile& run, std::span<const Peer> peers, std::string_view basis) {
  const std::vector<Vote> votes = sorted_votes(run, peers);
  const double median = weighted_median(votes);
  double low = 0;
  double high = 1;
  // One more run like n others lies between their k-th lowest and k-th highest with a chance of
  // 1 - 2k / (n + 1): five in six. Fewer runs, or other users', say too little to narrow the
  // bounds.
  const std::size_t k = (votes.size() + 1) / 12;
  if (k > 0 && is_comparable_basis(basis)) {
    low = std::min(median, votes[k - 1].efficiency);
    high = std::max(median, votes[votes.size() - k].efficiency);
  }
  return {seconds_of(median, run.core_s), seconds_of(low, run.core_s), seconds_of(high, run.core_s),
          std::string(basis), std::ssize(votes)};
}

// The other nodes may have done nothing, or as much as they could.
Estimate from_first_node(const RunProfile& run) {
  const double scale = static_cast<double>(run.core_count) / std::max(run.first_node_cores, 1U);
  const std::int64_t cput_s = seconds_of(scale, run.logged_cput_s);
  return {cput_s, run.logged_cput_s, run.core_s, "first_node", 0};
}

// Similar runs may have used more cores than they held, which says nothing of this one.
Estimate bounded(Estimate estimate, const RunProfile& run) {
  for (std::int64_t* figure : {&estimate.cput_s, &estimate.low_s, &estimate.high_s}) {
    *figure = std::max(*figure, run.logged_cput_s);
  }
  return within_cores(std::move(estimate), run.core_s);
}

}  // namespace

Estimate within_cores(Estimate estimate, std::int64_t core_s) {
  for (std::int64_t* figure : {&estimate.cput_s, &estimate.low_s, &estimate.high_s})
    *figure = std::min(*figure, core_s);
  return estimate;
}

bool is_comparable_basis(std::string_view basis) {
  return basis == kBases[0] || basis == kBases[1] || basis == "first_node";
}

std::int64_t day_of(std::int64_t time) { return time / kDayS; }

void sort_profiles(std::vector<RunProfile>& profiles) {
  std::ranges::sort(profiles, {}, [](const RunProfile& run) {
    return std::tie(run.end_time, run.identity, run.trusted_cput_s, run.core_s);
  });
}

void History::add_day(std::span<const RunProfile> profiles) {
  for (const RunProfile& run : profiles) {
    if (run.role == Role::kToEstimate) continue;
    const double efficiency =
        static_cast<double>(run.trusted_cput_s) / static_cast<double>(run.core_s);
    const Peer peer{run.end_time, efficiency, run.walltime_s, run.core_count};
    for (const std::uint64_t key : group_keys(run)) groups_[key].push_back(peer);
  }
  added_since_pruning_ += profiles.size();
}

Estimate History::estimate(const RunProfile& run) const {
  if (run.remedy == Remedy::kScaleFirstNode) return bounded(from_first_node(run), run);
  const auto keys = group_keys(run);
  for (std::size_t level = 0; level < keys.size(); ++level) {
    const auto group = groups_.find(keys[level]);
    if (group == groups_.end()) continue;
    const auto peers = nearest_in_time(group->second, run.end_time);
    if (!peers.empty()) return bounded(from_peers(run, peers, kBases[level]), run);
  }
  return bounded({run.core_s, 0, run.core_s, "allocation", 0}, run);
}

void History::advance_to(std::int64_t day) {
  constexpr std::size_t kRunsBetweenPrunings = 50'000;
  if (added_since_pruning_ < kRunsBetweenPrunings) return;
  added_since_pruning_ = 0;
  for (auto& [key, peers] : groups_) {
    const auto kept = nearest_in_time(peers, day * kDayS);
    peers.erase(peers.begin(), peers.begin() + (kept.data() - peers.data()));
  }
  std::erase_if(groups_, [](const auto& group) { return group.second.empty(); });
}

}  // namespace jobmeter
