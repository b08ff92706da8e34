#pragma once

// What runs occupied, against what the cluster had.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/analysis/usage.h"
#include "reconciler/billing/node_sizes.h"

namespace jobmeter {

// The cluster's size, as its administrator states it or as its nodes' sizes add up.
struct ClusterSize {
  std::optional<std::int64_t> cores;
  std::optional<std::int64_t> gpus;
  std::vector<NodeSize> nodes;
};

struct UtilisationRow {
  std::string first_day;
  std::string last_day;
  std::optional<double> capacity_core_s;
  std::optional<double> capacity_gpu_s;
  double occupied_core_s = 0;
  double gpu_s = 0;
  std::optional<double> cpu_s;

  std::optional<double> share_occupied() const {
    return ratio(occupied_core_s, capacity_core_s.value_or(0));
  }
};

class Utilisation {
 public:
  // `period` is the part of a report's period that the logs cover, and may be empty.
  Utilisation(const ClusterSize& size, Period period, const Calendar& calendar);

  void add(const ReportedRun& run);

  // Of every day or every month, idle ones too.
  std::vector<UtilisationRow> rows(GroupBy by) const;
  UtilisationRow total() const { return row_of(period_); }

  // Why the capacity is unknown. Empty if it is known.
  std::string doubt() const;

 private:
  struct Node {
    NodeSize first;
    std::map<std::int64_t, std::int64_t> cores_since;
  };

  Node* node_named(std::string_view cluster, std::string_view host);
  std::optional<double> capacity_core_s(Period period) const;
  UtilisationRow row_of(Period period) const;

  std::optional<std::int64_t> cores_;
  std::optional<std::int64_t> gpus_;
  Period period_;
  const Calendar& calendar_;
  UsageTable days_;
  std::multimap<std::string, Node> nodes_;  // By short name.
  std::set<std::string, std::less<>> unsized_hosts_;
};

}  // namespace jobmeter
