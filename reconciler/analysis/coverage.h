#pragma once

// How many of the runs on each node left a record there. No I/O.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "schema/node_record.h"

namespace jobmeter {

struct CoveredRun {
  std::string cluster;
  std::string day;  // Of its end.
  std::string hosts;
  bool launch_failed = false;  // Then the scheduler may have run no hook.
  std::vector<NodeRecord> records;
};

// A run counts once on each of its nodes.
struct Coverage {
  std::int64_t measured = 0;
  std::int64_t partial = 0;  // It has a record, with gaps.
  std::int64_t missing = 0;
  std::map<std::string, std::int64_t> gaps;  // The number of runs with each gap.
  std::map<std::string, std::int64_t> energy_gaps;

  std::int64_t runs() const { return measured + partial + missing; }
  double measured_percent() const;
  double shown_percent() const;  // Rounded down to a tenth, so that 100 means every run.
  Coverage& operator+=(const Coverage& other);
};

struct NodeDay {
  std::string cluster;
  std::string host;
  std::string day;

  bool operator<(const NodeDay& other) const {
    return std::tie(cluster, host, day) < std::tie(other.cluster, other.host, other.day);
  }
};

using CoverageTable = std::map<NodeDay, Coverage>;

// Counts under the host names that the run gives. with_node_names() then merges a node's names.
void count_run(CoverageTable& table, const CoveredRun& run);
CoverageTable with_node_names(const CoverageTable& table);

// Adds up the entries whose keys differ only in `field`, which is left empty.
CoverageTable summed_over(const CoverageTable& table, std::string NodeDay::*field);

// A node whose latest days with runs brought no record at all.
struct SilentNode {
  NodeDay since;
  std::int64_t runs = 0;
  bool reported_before = false;
};

std::vector<SilentNode> silent_nodes(const CoverageTable& table);

}  // namespace jobmeter
