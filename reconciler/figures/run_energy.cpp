#include "reconciler/figures/run_energy.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace jobmeter {
namespace {

constexpr double kMicrojoulesPerJoule = 1e6;

struct EnergyPart {
  double microjoules = 0;
  std::string meter;
  std::string scope;
  bool exclusive = true;
  bool complete = true;
};

std::optional<EnergyPart> part_of_meter(const NodeHardware& node, std::int64_t cores,
                                        bool exclusive) {
  if (!node.node_energy_uj) return std::nullopt;
  EnergyPart part{.meter = node.meter.value_or("unknown"),
                  .scope = node.meter_scope.value_or(std::string(kScopeUnknown))};
  const std::int64_t slots = node.node_slots.value_or(0);
  if (exclusive || (slots > 0 && cores >= slots)) {
    const std::int64_t taken = node.whole_node_energy_uj.value_or(*node.node_energy_uj);
    part.microjoules = static_cast<double>(taken);
    part.exclusive = taken == *node.node_energy_uj;
    return part;
  }
  if (!node.active_energy_uj) return std::nullopt;
  part.microjoules = static_cast<double>(*node.active_energy_uj);
  part.exclusive = false;
  const auto idle = static_cast<double>(node.idle_energy_uj.value_or(0));
  if (slots > 0 && cores > 0) {
    part.microjoules += idle * static_cast<double>(cores) / static_cast<double>(slots);
  } else {
    part.complete = idle == 0;
  }
  return part;
}

std::optional<EnergyPart> part_of_node(const NodeHardware& node, std::int64_t cores,
                                       bool exclusive) {
  std::optional<EnergyPart> part = part_of_meter(node, cores, exclusive);
  const bool gpus_count = !part || scope_excludes_gpus(part->scope);
  if (gpus_count && node.gpu_energy_uj) {
    if (part) {
      part->meter += "+nvml";
      part->scope += "+gpu";
    } else {
      part = EnergyPart{.meter = "nvml", .scope = "gpu"};
    }
    part->microjoules += static_cast<double>(*node.gpu_energy_uj);
  }
  const auto matters = [&](const std::string& gap) {
    return gpus_count || !gap.starts_with(kGpuGapPrefix);
  };
  if (part && std::any_of(node.energy_gaps.begin(), node.energy_gaps.end(), matters)) {
    part->complete = false;
  }
  return part;
}

std::string with_commas(const std::set<std::string>& names) {
  return names.size() == 1 ? *names.begin() : fmt::to_string(fmt::join(names, ","));
}

std::optional<RunEnergy> metered_energy(std::span<const RunNode> nodes, bool exclusive) {
  double microjoules = 0;
  bool complete = true;
  bool alone = true;
  std::set<std::string> meters;
  std::set<std::string> scopes;
  for (const RunNode& node : nodes) {
    complete = complete && !node.records.empty();
    for (const NodeRecord* record : node.records) {
      const auto part = part_of_node(record->hardware, node.cores, exclusive);
      // A share follows the CPU time, so it lacks whatever that lacks.
      complete = complete && part && part->complete && (part->exclusive || record->gaps.empty());
      if (!part) continue;
      microjoules += part->microjoules;
      alone = alone && part->exclusive;
      meters.insert(part->meter);
      scopes.insert(part->scope);
    }
  }
  if (meters.empty()) return std::nullopt;
  return RunEnergy{.joules = microjoules / kMicrojoulesPerJoule,
                   .source = complete ? Evidence::kMeasured : Evidence::kPartial,
                   .meter = with_commas(meters),
                   .scope = with_commas(scopes),
                   .sharing = alone ? "exclusive" : "shared"};
}

}  // namespace

std::optional<RunEnergy> run_energy(std::span<const RunNode> nodes, bool exclusive,
                                    std::optional<double> logged_joules,
                                    std::string_view scheduler) {
  std::optional<RunEnergy> metered = metered_energy(nodes, exclusive);
  if (!logged_joules || *logged_joules <= 0) return metered;
  if (metered && (metered->source == Evidence::kMeasured || metered->joules >= *logged_joules)) {
    return metered;
  }
  return RunEnergy{.joules = *logged_joules,
                   .source = Evidence::kLogged,
                   .meter = std::string(scheduler),
                   .scope = std::string(kScopeUnknown),
                   .sharing = "unknown"};
}

}  // namespace jobmeter
