#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/figures.h"

namespace jobmeter {

// What one node's records say of a run.
struct RecordedNode {
  std::string host;
  std::string short_name;
  std::optional<std::int64_t> slots;
  double cpu_s = 0;
};

// What pricing needs to know of a run. The text belongs to whoever made it.
struct BillableRun {
  std::int64_t id = 0;
  std::string_view run_key;
  std::string_view cluster;
  std::string_view user;
  std::string_view group;
  std::string_view account;
  std::string_view project;
  std::string_view queue;
  std::string_view hosts;  // As format_hosts() writes them.
  std::int64_t start_time = 0;
  std::int64_t end_time = 0;
  bool finished = true;  // By an E record.
  bool suspect = false;
  bool exclusive = false;
  std::optional<std::int64_t> whole_node_cores;  // Of all its nodes, if the scheduler says.
  std::optional<std::int64_t> core_s;
  std::optional<std::int64_t> gpu_s;
  std::optional<std::int64_t> valid_logged_cput_s;
  std::optional<std::int64_t> cput_s;
  Evidence cput_source = Evidence::kUnknown;
  std::optional<double> energy_j;
  Evidence energy_source = Evidence::kUnknown;
  std::vector<RecordedNode> recorded_nodes;  // In the order of their short names.

  const RecordedNode* recorded_node(std::string_view host) const;
};

// "24.tn1" of "24.tn1/1798220280/1/default".
inline std::string_view job_id_in(std::string_view run_key) {
  return run_key.substr(0, run_key.find('/'));
}

}  // namespace jobmeter
