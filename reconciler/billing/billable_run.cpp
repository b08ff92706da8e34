#include "reconciler/billing/billable_run.h"

#include <algorithm>

#include "common/host_names.h"

namespace jobmeter {

const RecordedNode* BillableRun::recorded_node(std::string_view host) const {
  const std::string name = short_host_name(host);
  auto node = std::ranges::lower_bound(recorded_nodes, name, {}, &RecordedNode::short_name);
  for (; node != recorded_nodes.end() && node->short_name == name; ++node) {
    if (same_but_for_domain(node->host, host)) return &*node;
  }
  return nullptr;
}

std::optional<std::string_view> BillableRun::requested_resource(std::string_view name) const {
  const RequestedResources* resources = requested ? requested() : nullptr;
  if (resources == nullptr) return std::nullopt;
  const auto found = resources->find(name);
  if (found != resources->end()) return found->second;
  return name == unknown_resource ? std::nullopt : std::optional(std::string_view());
}

void assume_no_energy(BillableRun& run) { run.energy_j = 0; }

void assume_full_use(BillableRun& run, std::int64_t walltime_s) {
  const auto over_time = [&](std::optional<std::int64_t> count) -> std::optional<std::int64_t> {
    std::int64_t total = 0;
    if (!count || __builtin_mul_overflow(*count, run.walltime_s, &total)) return std::nullopt;
    return total;
  };
  run.walltime_s = walltime_s;
  run.end_time = run.start_time + run.walltime_s;
  run.finished = true;
  run.node_s = run.memory_kib_s = std::nullopt;
  run.cput_source = Evidence::kUnknown;
  run.suspect = run.unsettled = run.has_other_work = false;
  run.exit_status = 0;
  run.outcome = Outcome::kCompleted;
  run.cput_s = run.core_s = over_time(run.core_count);
  run.gpu_s = over_time(run.gpu_count);
}

}  // namespace jobmeter
