#include "reconciler/figures/corrected_figures.h"

#include <algorithm>
#include <map>

#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

std::int64_t rounded_seconds(__int128 microseconds) {
  return static_cast<std::int64_t>((microseconds + 500'000) / 1'000'000);
}

// Every node of the run, with its records if it has any.
std::vector<HeldNode> held_nodes(const MatchedRun& match) {
  const HostList hosts(match.run.hosts);
  std::vector<HeldNode> nodes;
  for (const HostCores& host : hosts.all()) nodes.push_back({host.cores});
  std::map<std::string, std::size_t> unlisted;
  for (const SpooledRecord* spooled : match.records) {
    const std::string& host = spooled->record.host;
    std::optional<std::size_t> place = hosts.find(host);
    if (!place) place = unlisted.try_emplace(host, nodes.size()).first->second;
    if (place == nodes.size()) nodes.emplace_back();
    nodes[*place].records.push_back(&spooled->record);
  }
  if (hosts.all().empty()) {
    // Without a count from the log there may be more nodes than have reported.
    const bool counted = match.run.core_count && match.run.node_count;
    const auto count = counted ? static_cast<std::size_t>(*match.run.node_count) : nodes.size() + 1;
    nodes.resize(std::max(nodes.size(), count));
  }
  return nodes;
}

bool much_higher(std::int64_t logged_s, std::int64_t measured_s) {
  return logged_s > measured_s + measured_s / 10 + 60;
}

}  // namespace

std::optional<Measurement> measure(const MatchedRun& match) {
  Measurement result;
  if (match.has_stray_record) result.flags |= kStrayRecord;
  if (match.records.empty()) return match.has_stray_record ? std::optional(result) : std::nullopt;

  const Run& run = match.run;
  const std::vector<HeldNode> nodes = held_nodes(match);
  __int128 cpu_usec = 0;
  __int128 ambiguous_usec = 0;
  bool complete = true;
  for (const HeldNode& node : nodes) {
    if (node.records.empty()) complete = false;
    if (!node.records.empty()) ++result.measured_node_count;
    for (const NodeRecord* record : node.records) {
      cpu_usec += record->cpu_usec;
      ambiguous_usec += record->ambiguous_usec.value_or(0);
      if (!record->gaps.empty() || is_running_total(*record)) complete = false;
      if (record->user != run.user) result.flags |= kSuspect;
    }
  }
  result.cput_s = result.measured_cput_s = rounded_seconds(cpu_usec);
  result.cput_source = complete ? "measured" : "partial";
  if (ambiguous_usec > 0) result.ambiguous_cput_s = rounded_seconds(ambiguous_usec);
  // PBS rounds each counter of each task to the nearest second, so it can log more than was used.
  const std::int64_t rounding_s = complete ? 2 * run.core_count.value_or(1) : 0;
  if (const auto logged_s = valid_logged_cput_s(run);
      logged_s > *result.measured_cput_s + rounding_s) {
    result.cput_s = logged_s;
    result.cput_source = "logged";
    if (much_higher(*logged_s, *result.measured_cput_s)) result.flags |= kLoggedHigher;
  }
  result.energy = run_energy(nodes, run.exclusive, run.logged_energy_j);
  return result;
}

}  // namespace jobmeter
