#pragma once

// How many cores a cluster had, and how many of them were down or reserved, over time.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/analysis/time_sets.h"
#include "reconciler/billing/node_sizes.h"
#include "reconciler/billing/reservations.h"

namespace jobmeter {

// The cluster's size, if its administrator states it. Otherwise its nodes' sizes are added up.
struct ClusterSize {
  std::optional<std::int64_t> cores;
  std::optional<std::int64_t> gpus;
};

// A reservation's part of a day, with the core time in it that no job used.
struct IdleReservation {
  Reservation part;
  std::optional<std::int64_t> idle_core_s;
};

struct CapacityFacts {
  ClusterSize stated;
  std::vector<NodeSize> nodes;
  std::vector<Outage> outages;  // With the reservations for maintenance.
  std::optional<std::vector<IdleReservation>> reservations;  // Nothing if they are not known.
};

// In core seconds. Each is nothing where it is not known.
struct CapacityOfDay {
  std::optional<double> all;
  std::optional<double> down;
  std::optional<double> reserved;  // And neither used nor down.
};

class Capacity {
 public:
  explicit Capacity(CapacityFacts facts);

  const ClusterSize& stated() const { return facts_.stated; }

  // A run shows that its node was there.
  void note_run_on(std::string_view cluster, std::string_view host, std::int64_t start_time);

  // `days` are in order, with no gaps between them.
  std::vector<CapacityOfDay> of_days(const std::vector<Period>& days) const;

  // Why a figure is unknown, and what to do. Empty if the capacity and its outages are known.
  std::string doubt() const;
  bool is_known() const;

 private:
  struct Node {
    NodeSize first;
    std::map<std::int64_t, std::int64_t> cores_since;  // 0 while it is not there.
    std::int64_t leaves = kAllTime.end;                // By a row of the list that gives no size.
  };
  class Downtimes;

  template <typename Nodes>
  static auto* node_named(Nodes& nodes, std::string_view cluster, std::string_view host);

  void add_all_cores(CoreSteps& steps, Period time) const;
  // It is of one whole cluster among several, and no node is known to be in that one.
  bool is_of_unsized_cluster(const Outage& outage) const;

  CapacityFacts facts_;
  std::multimap<std::string, Node> nodes_;  // By short name.
  std::set<std::string, std::less<>> unsized_hosts_;
};

}  // namespace jobmeter
