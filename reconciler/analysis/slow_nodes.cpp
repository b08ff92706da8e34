#include "reconciler/analysis/slow_nodes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "schema/slow_frequency.h"

namespace jobmeter {
namespace {

constexpr std::size_t kFewestPeers = 3;  // The node itself included.
constexpr std::int64_t kFewestPastRuns = 3;
constexpr double kSteadyCpus = 0.75;

// Jobs differ, so a node that is merely behind counts as slow only after several runs in a row.
constexpr double kBehind = 0.75;
constexpr std::size_t kRunsBehind = 3;

// The upper one, so that it stays a healthy node's while no more than half are slow.
std::optional<std::int64_t> median_of_peers(std::vector<std::int64_t> values) {
  if (values.size() < kFewestPeers) return std::nullopt;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::optional<std::int64_t> established(const MeanMhz& past) {
  return past.runs() >= kFewestPastRuns ? past.mhz() : std::nullopt;
}

// A governor may slow a bursty job, but never to below the minimum.
bool is_evidence(const SpeedSample& sample) {
  return is_steady(sample) || is_below_minimum(sample.mhz, sample.min_mhz);
}

struct Judgement {
  const SpeedSample* sample = nullptr;
  std::string reason;  // Empty if it gives no cause for doubt.
  bool is_slow = false;
  std::optional<std::int64_t> past_mhz;
};

Judgement judge_sample(const SpeedSample& sample, std::optional<std::int64_t> peer_mhz,
                       std::optional<std::int64_t> past_mhz) {
  Judgement result{.sample = &sample, .past_mhz = past_mhz};
  const auto expected = expected_mhz(sample.base_mhz, sample.limit_mhz);
  const auto normal = std::max(peer_mhz, past_mhz);
  if (is_below_minimum(sample.mhz, sample.min_mhz)) {
    result.reason = fmt::format("below the CPU's minimum of {} MHz", *sample.min_mhz);
    result.is_slow = true;
  } else if (is_far_below(sample.mhz, expected)) {
    result.reason = fmt::format("far below the {} MHz expected of the CPU", *expected);
    result.is_slow = true;
  } else if (normal && static_cast<double>(sample.mhz) < kBehind * static_cast<double>(*normal) &&
             (!sample.base_mhz || sample.mhz < *sample.base_mhz)) {
    result.reason = fmt::format("behind {} {} MHz",
                                normal == peer_mhz ? "its model's" : "its own earlier", *normal);
    // Where the base is known, a high norm may be no more than other jobs' turbo.
    result.is_slow = !sample.base_mhz && is_far_below(sample.mhz, normal);
  }
  return result;
}

std::vector<Judgement> judge_samples(const NodeSpeeds& node, std::optional<std::int64_t> peer_mhz) {
  std::vector<Judgement> judged;
  MeanMhz past = node.past;
  std::size_t streak = 0;
  for (const SpeedSample& sample : node.samples) {
    if (!is_evidence(sample)) continue;
    judged.push_back(judge_sample(sample, peer_mhz, established(past)));
    streak = judged.back().reason.empty() ? 0 : streak + 1;
    if (streak == 0) past.add(sample);
    if (streak < kRunsBehind) continue;
    for (auto one = judged.end() - kRunsBehind; one != judged.end(); ++one) one->is_slow = true;
  }
  return judged;
}

struct PeerNorms {
  std::optional<std::int64_t> mhz;
  std::optional<std::int64_t> power_limit_w;
};

using Model = std::pair<std::string, std::optional<std::string>>;  // With its cluster.

std::map<Model, PeerNorms> norms_by_model(const std::vector<NodeSpeeds>& nodes) {
  std::map<Model, std::vector<std::int64_t>> speeds;
  std::map<Model, std::vector<std::int64_t>> limits;
  for (const NodeSpeeds& node : nodes) {
    MeanMhz mean;
    for (const SpeedSample& sample : node.samples) {
      if (is_steady(sample)) mean.add(sample);
    }
    if (!node.model || mean.runs() == 0) continue;
    speeds[{node.cluster, node.model}].push_back(*mean.mhz());
    const auto limit = node.samples.back().power_limit_w;
    if (limit) limits[{node.cluster, node.model}].push_back(*limit);
  }
  std::map<Model, PeerNorms> norms;
  for (const auto& [model, mhz] : speeds) {
    norms[model] = {median_of_peers(mhz), median_of_peers(limits[model])};
  }
  return norms;
}

NodeRank rank_node(const NodeSpeeds& node, const PeerNorms& peers) {
  NodeRank rank{.cluster = node.cluster,
                .host = node.host,
                .model = node.model,
                .chassis = node.chassis,
                .peer_mhz = peers.mhz,
                .past_mhz = established(node.past),
                .peer_power_limit_w = peers.power_limit_w,
                .runs = node.runs};
  const std::vector<Judgement> judged = judge_samples(node, peers.mhz);
  if (judged.empty()) return rank;
  for (const Judgement& one : judged) {
    if (!one.is_slow) continue;
    const auto normal = std::max(peers.mhz, one.past_mhz);
    rank.slowed.push_back(
        {one.sample->run_id, one.sample->mhz, normal ? normal : one.sample->base_mhz});
    rank.reason = one.reason;
  }
  rank.status = rank.slowed.empty() ? NodeStatus::kOk : NodeStatus::kRecovered;
  auto shown = judged.begin();
  if (judged.back().is_slow) {
    const auto is_slow = [](const Judgement& one) { return one.is_slow; };
    shown = std::find_if_not(judged.rbegin(), judged.rend(), is_slow).base();
    rank.status = NodeStatus::kSlow;
    rank.slow_since = shown->sample->opened_s;
    rank.may_be_slow_longer = shown == judged.begin();
    rank.past_mhz = shown->past_mhz;
  }
  MeanMhz mean;
  for (; shown != judged.end(); ++shown) {
    mean.add(*shown->sample);
    rank.throttle_events = std::max(rank.throttle_events, shown->sample->throttle_events);
  }
  rank.mhz = mean.mhz();
  rank.limit_mhz = judged.back().sample->limit_mhz;
  rank.power_limit_w = judged.back().sample->power_limit_w;
  return rank;
}

double part_of_normal(const NodeRank& rank) {
  const auto normal = rank.peer_mhz ? rank.peer_mhz : rank.past_mhz;
  return rank.mhz && normal ? static_cast<double>(*rank.mhz) / static_cast<double>(*normal) : 1;
}

}  // namespace

void MeanMhz::add(const SpeedSample& sample) {
  weighted_ += static_cast<double>(sample.mhz) * static_cast<double>(sample.busy_usec);
  weight_ += static_cast<double>(sample.busy_usec);
  ++runs_;
}

std::optional<std::int64_t> MeanMhz::mhz() const {
  if (weight_ == 0) return std::nullopt;
  return std::llround(weighted_ / weight_);
}

void NodeSpeeds::add(const SpeedRecord& record, bool in_period) {
  // New hardware under an old name has no past.
  if (record.model && record.model != model) *this = {cluster, host, record.model};
  if (record.chassis) chassis = record.chassis;
  if (in_period) ++runs;
  if (record.sample.mhz == 0 || record.sample.busy_usec == 0) return;
  if (in_period) {
    samples.push_back(record.sample);
  } else if (is_steady(record.sample)) {
    past.add(record.sample);
  }
}

std::string_view name_of(NodeStatus status) {
  constexpr std::array kNames = {"slow", "recovered", "ok", "unknown"};
  return kNames.at(static_cast<std::size_t>(status));
}

bool is_steady(const SpeedSample& sample) {
  return static_cast<double>(sample.cpu_usec) >=
         kSteadyCpus * 1e6 * static_cast<double>(sample.closed_s - sample.opened_s);
}

std::vector<NodeRank> rank_nodes(const std::vector<NodeSpeeds>& nodes) {
  std::map<Model, PeerNorms> norms = norms_by_model(nodes);
  std::vector<NodeRank> ranks;
  ranks.reserve(nodes.size());
  for (const NodeSpeeds& node : nodes) {
    ranks.push_back(rank_node(node, norms[{node.cluster, node.model}]));
  }
  const auto order = [](const NodeRank& rank) {
    return std::tuple(rank.status, part_of_normal(rank), rank.cluster, rank.host);
  };
  std::sort(ranks.begin(), ranks.end(),
            [&](const NodeRank& one, const NodeRank& other) { return order(one) < order(other); });
  return ranks;
}

}  // namespace jobmeter
