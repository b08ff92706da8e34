#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// The name of a cluster that was given none. It takes node records that name any cluster.
inline constexpr const char* kDefaultCluster = "default";

class ListedHosts;

// How far a scheduler's own figures can be relied on.
struct LogRules {
  bool cput_may_be_too_high = false;  // Then a complete measurement replaces it, even if lower.
  // The scheduler counts what its launcher starts on every node. So a run is estimated only if it
  // shows signs of having bypassed the launcher.
  bool estimates_need_evidence = false;
  bool energy_is_of_whole_nodes = false;  // Whoever else ran on them.
  bool memory_is_of_one_task = false;     // The largest task's, and not the sum of all.
};

// A site's own entry among a run's used resources that gives its energy.
struct EnergyResource {
  std::string name;
  std::string unit;
  double joules_each = 1;

  // From NAME:J, NAME:Wh or NAME:kWh.
  static std::optional<EnergyResource> named(std::string_view text);
  std::string text() const { return name + ':' + unit; }
};

struct Cluster {
  std::int64_t id = 0;
  std::string name;
  std::string scheduler;
  bool trust_log = false;  // Only a figure that is missing or impossible is estimated.
  std::vector<std::string> former_names;
  std::optional<EnergyResource> energy_resource;
  LogRules rules;  // They are not stored, but come from its scheduler.
  std::shared_ptr<const ListedHosts> listed_hosts;  // Null until with_listed_hosts() reads them.

  bool goes_by(std::string_view one) const {
    return one == name || std::ranges::count(former_names, one) > 0;
  }
};

}  // namespace jobmeter
