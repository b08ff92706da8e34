#include "reconciler/analysis/coverage.h"

#include <cmath>
#include <set>

#include "reconciler/figures/matching.h"
#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

struct NodeFindings {
  bool has_record = false;
  std::set<std::string> gaps;
  std::set<std::string> energy_gaps;
};

}  // namespace

double Coverage::measured_percent() const {
  return 100.0 * static_cast<double>(measured) / static_cast<double>(runs());
}

double Coverage::shown_percent() const { return std::floor(measured_percent() * 10) / 10; }

Coverage& Coverage::operator+=(const Coverage& other) {
  measured += other.measured;
  partial += other.partial;
  missing += other.missing;
  for (const auto& [gap, count] : other.gaps) gaps[gap] += count;
  for (const auto& [gap, count] : other.energy_gaps) energy_gaps[gap] += count;
  return *this;
}

void count_run(CoverageTable& table, const CoveredRun& run) {
  std::map<std::string, NodeFindings> nodes;
  const HostList hosts(run.hosts);
  if (!run.launch_failed) {
    for (const HostCores& listed : hosts.all()) nodes.try_emplace(std::string(listed.host));
  }
  for (const NodeRecord& record : run.records) {
    const auto listed = hosts.find(record.host);
    NodeFindings& node = nodes[listed ? std::string(hosts.all()[*listed].host) : record.host];
    node.has_record = true;
    node.gaps.insert(record.gaps.begin(), record.gaps.end());
    if (record.gaps.empty() && is_running_total(record)) node.gaps.insert("never_closed");
    node.energy_gaps.insert(record.hardware.energy_gaps.begin(), record.hardware.energy_gaps.end());
  }
  for (const auto& [host, node] : nodes) {
    Coverage& coverage = table[{run.cluster, host, run.day}];
    if (node.has_record) {
      ++(node.gaps.empty() ? coverage.measured : coverage.partial);
    } else {
      ++coverage.missing;
    }
    for (const std::string& gap : node.gaps) ++coverage.gaps[gap];
    for (const std::string& gap : node.energy_gaps) ++coverage.energy_gaps[gap];
  }
}

CoverageTable with_node_names(const CoverageTable& table) {
  std::map<std::string, NodeNames> names;
  for (const auto& [key, coverage] : table) names[key.cluster].add(key.host);
  CoverageTable named;
  for (const auto& [key, coverage] : table)
    named[{key.cluster, names[key.cluster].name_of(key.host), key.day}] += coverage;
  return named;
}

CoverageTable summed_over(const CoverageTable& table, std::string NodeDay::*field) {
  CoverageTable sums;
  for (const auto& [key, coverage] : table) {
    NodeDay wider = key;
    (wider.*field).clear();
    sums[wider] += coverage;
  }
  return sums;
}

std::vector<SilentNode> silent_nodes(const CoverageTable& table) {
  std::map<NodeDay, SilentNode> nodes;
  for (const auto& [key, coverage] : table) {
    SilentNode& node = nodes[{key.cluster, key.host}];
    if (coverage.missing < coverage.runs()) {
      node = {.reported_before = true};
    } else {
      if (node.runs == 0) node.since = key;
      node.runs += coverage.missing;
    }
  }
  std::vector<SilentNode> silent;
  for (const auto& [key, node] : nodes) {
    if (node.runs > 0) silent.push_back(node);
  }
  return silent;
}

}  // namespace jobmeter
