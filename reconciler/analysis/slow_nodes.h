#pragma once

// Finds slow nodes from the frequency at which they ran jobs. No I/O.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// What one node record says of its node's speed.
struct SpeedSample {
  std::int64_t run_id = 0;
  std::int64_t opened_s = 0;
  std::int64_t closed_s = 0;
  std::int64_t cpu_usec = 0;
  std::int64_t mhz = 0;
  std::int64_t busy_usec = 0;  // The weight of `mhz`.
  std::optional<std::int64_t> min_mhz;
  std::optional<std::int64_t> base_mhz;
  std::optional<std::int64_t> limit_mhz;
  std::optional<std::int64_t> throttle_events;
  std::optional<std::int64_t> power_limit_w;
};

struct SpeedRecord {
  std::string cluster;
  std::string host;
  std::optional<std::string> model;
  std::optional<std::string> chassis;
  std::int64_t end_time = 0;  // Of its run.
  SpeedSample sample;
};

class MeanMhz {
 public:
  void add(const SpeedSample& sample);
  std::optional<std::int64_t> mhz() const;
  std::int64_t runs() const { return runs_; }

 private:
  double weighted_ = 0;
  double weight_ = 0;
  std::int64_t runs_ = 0;
};

struct NodeSpeeds {
  std::string cluster;
  std::string host;
  std::optional<std::string> model;
  std::optional<std::string> chassis;
  std::int64_t runs = 0;
  MeanMhz past;                      // Of steady runs before the period.
  std::vector<SpeedSample> samples;  // In the period, oldest first.

  // Oldest first.
  void add(const SpeedRecord& record, bool in_period);
};

enum class NodeStatus : std::uint8_t { kSlow, kRecovered, kOk, kUnknown };

std::string_view name_of(NodeStatus status);

struct SlowSample {
  std::int64_t run_id = 0;
  std::int64_t mhz = 0;
  std::optional<std::int64_t> normal_mhz;
};

// The figures of a slow node are those since it became slow; those of other nodes cover the whole
// period.
struct NodeRank {
  std::string cluster;
  std::string host;
  std::optional<std::string> model;
  std::optional<std::string> chassis;
  NodeStatus status = NodeStatus::kUnknown;
  std::string reason;  // Why it is or was slow.
  std::optional<std::int64_t> mhz;
  std::optional<std::int64_t> peer_mhz;  // The median over the cluster's nodes of this model.
  std::optional<std::int64_t> past_mhz;
  std::optional<std::int64_t> limit_mhz;
  std::optional<std::int64_t> throttle_events;  // The most that one run saw.
  std::optional<std::int64_t> power_limit_w;
  std::optional<std::int64_t> peer_power_limit_w;
  std::optional<std::int64_t> slow_since;
  bool may_be_slow_longer = false;  // It was slow in the period's first run that can be judged.
  std::int64_t runs = 0;
  std::vector<SlowSample> slowed;
};

// A run that kept less than 0.75 CPUs busy worked in bursts, and may rightly have run slowly.
bool is_steady(const SpeedSample& sample);

// Slow nodes first; within each status, those furthest behind their peers.
std::vector<NodeRank> rank_nodes(const std::vector<NodeSpeeds>& nodes);

}  // namespace jobmeter
