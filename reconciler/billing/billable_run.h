#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/figures.h"
#include "reconciler/model/run.h"
#include "reconciler/model/threads.h"

namespace jobmeter {

// What one node's records say of a run.
struct RecordedNode {
  std::string host;
  std::string short_name;
  std::optional<std::int64_t> slots;
  double cpu_s = 0;
};

using RequestedResources = std::map<std::string, std::string, std::less<>>;

// What pricing needs to know of a run, to charge it and to judge its waste. It does not own its
// strings: those from a query are valid until the next row.
struct BillableRun {
  std::int64_t id = 0;
  std::string_view run_key;
  std::string_view cluster;
  std::string_view user;
  std::string_view group;
  std::string_view account;
  std::string_view project;
  std::string_view queue;
  std::string_view qos;
  std::string_view reservation;
  std::string_view gpu_type;
  std::string_view hosts;  // As format_hosts() writes them.
  std::int64_t start_time = 0;
  std::int64_t end_time = 0;
  bool finished = true;  // Else it is billed only under --bill-unfinished.
  bool suspect = false;
  bool unsettled = false;
  bool has_other_work = false;  // Perhaps: see kOtherWork.
  bool exclusive = false;
  std::int64_t walltime_s = 0;
  std::optional<std::int64_t> requested_walltime_s;
  std::optional<std::int64_t> exit_status;
  std::optional<Outcome> outcome;
  std::optional<std::int64_t> node_count;
  std::optional<std::int64_t> core_count;
  std::optional<std::int64_t> threads_per_core;
  std::optional<std::int64_t> gpu_count;
  std::optional<std::int64_t> memory_bytes;
  std::optional<std::int64_t> node_s;  // These two only after a node release.
  std::optional<std::int64_t> memory_kib_s;
  std::optional<std::int64_t> whole_node_cores;  // Of all its nodes, if the scheduler says.
  std::optional<std::int64_t> core_s;
  std::optional<std::int64_t> gpu_s;
  std::optional<std::int64_t> valid_logged_cput_s;
  std::optional<std::int64_t> cput_s;
  Evidence cput_source = Evidence::kUnknown;
  std::optional<double> energy_j;
  Evidence energy_source = Evidence::kUnknown;
  Diagnosis diagnosis = Diagnosis::kOk;
  bool launch_failed = false;
  std::optional<std::int64_t> gpu_busy_s;
  std::optional<std::int64_t> needed_memory_bytes;
  std::vector<RecordedNode> recorded_nodes;    // In the order of their short names.
  std::optional<std::string_view> node_class;  // Of a job that has no nodes yet.
  // Gives null if the resources are unknown. Few rates use them, so they are fetched on demand.
  std::function<const RequestedResources*()> requested;
  std::string_view
      unknown_resource;  // One that the scheduler will fill in, if `requested` lacks it.

  std::optional<std::string> kept_payer;  // Of an erased run: the one that the rules had chosen.
  bool was_not_member = false;
  Suspension suspension;  // Of a job that has not ended.

  std::int64_t running_s_at(std::int64_t now) const {
    return suspension.running_s_at(now, start_time);
  }
  bool is_in_doubt() const { return suspect || unsettled; }  // Such a run is held until accepted.
  // The CPU time that counts as full use of `occupied_s` core seconds.
  std::int64_t usable_s(std::int64_t occupied_s) const {
    return usable_core_s(occupied_s, threads_per_core, walltime_s, cput_s.value_or(0));
  }
  const RecordedNode* recorded_node(std::string_view host) const;
  // Empty text if the job did not request it, and nothing if that is unknown.
  std::optional<std::string_view> requested_resource(std::string_view name) const;
};

// Fills in the use of a job that has not ended: it succeeds, and keeps its cores busy for
// `walltime_s`.
void assume_full_use(BillableRun& run, std::int64_t walltime_s);
// For the least that such a job can be charged, as its energy is not known.
void assume_no_energy(BillableRun& run);

// "24.tn1" of "24.tn1/1798220280/1/default".
inline std::string_view job_id_in(std::string_view run_key) {
  return run_key.substr(0, run_key.find('/'));
}

}  // namespace jobmeter
