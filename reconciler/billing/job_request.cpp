#include "reconciler/billing/job_request.h"

#include <algorithm>
#include <initializer_list>

#include "reconciler/billing/charge.h"

namespace jobmeter {
namespace {

// The schedulers give every job these resources, so a formula may count with them.
RequestedResources with_implied_resources(const JobRequest& request) {
  RequestedResources resources = request.resources;
  const auto imply = [&](std::initializer_list<const char*> names, std::int64_t count) {
    for (const char* name : names) {
      if (count > 0) resources.try_emplace(name, std::to_string(count));
    }
  };
  imply({"cpu", "ncpus"}, request.cores);
  imply({"node", "nodect"}, request.nodes);
  imply({"gres/gpu", "ngpus"}, request.gpus);
  imply({"mem"}, request.memory_bytes);
  return resources;
}

}  // namespace

RequestedRun::RequestedRun(const JobRequest& request, const Policy& policy)
    : resources_(with_implied_resources(request)),
      run_{.cluster = request.cluster,
           .user = request.user,
           .group = request.group,
           .account = request.account,
           .queue = request.queue,
           .qos = request.qos,
           .reservation = request.reservation,
           .gpu_type = request.gpu_type,
           .start_time = request.time,
           .exclusive = request.exclusive,
           .requested_walltime_s = request.walltime_s,
           .node_count = request.nodes,
           .core_count = request.cores,
           .gpu_count = request.gpus,
           .memory_bytes = request.memory_bytes,
           .node_class = request.node_class,
           .requested = [this] { return &resources_; },
           .unknown_resource = "billing"} {
  run_.threads_per_core = request.threads_per_core;
  // Its nodes are not chosen yet, so whole ones count as the cluster's smallest.
  if (const auto size = policy.node_sizes.least_cores(request.cluster))
    run_.whole_node_cores = std::max(*size * request.nodes, request.cores);
  assume_full_use(run_, request.walltime_s);
}

BillableRun RequestedRun::least() const {
  BillableRun least = run_;
  least.unknown_resource = {};
  assume_no_energy(least);
  return least;
}

JobRequest request_like(const BillableRun& run, const Policy& policy) {
  const RequestedResources* resources = run.requested ? run.requested() : nullptr;
  RequestedResources known = resources != nullptr ? *resources : RequestedResources();
  if (resources != nullptr) known.try_emplace("billing", "0");  // Slurm leaves out a count of 0.
  return {.user = std::string(run.user),
          .group = std::string(run.group),
          .account = std::string(run.account),
          .queue = std::string(run.queue),
          .qos = std::string(run.qos),
          .gpu_type = std::string(run.gpu_type),
          .cluster = std::string(run.cluster),
          .node_class = std::string(policy.node_sizes.class_of(run).value_or("")),
          .walltime_s = run.requested_walltime_s.value_or(0),
          .nodes = std::max<std::int64_t>(run.node_count.value_or(1), 1),
          .cores = std::max<std::int64_t>(run.core_count.value_or(1), 1),
          .threads_per_core = run.threads_per_core,
          .gpus = run.gpu_count.value_or(0),
          .memory_bytes = run.memory_bytes.value_or(0),
          .exclusive = run.exclusive,
          .resources = std::move(known),
          .time = run.start_time};
}

std::vector<DayUse> least_use_of(const JobRequest& request, const std::string& today,
                                 const Policy& policy, std::optional<std::string_view> payer) {
  const RequestedRun job(request, policy);
  const Charge charge = charge_for(job.run(), policy, payer);
  const Terms& terms = charge.terms;
  const Rate* rate = terms.is_on_invoice() ? policy.rate(terms.rate_id) : nullptr;
  std::vector<DayUse> use;
  if (rate == nullptr || terms.status == ChargeStatus::kReserved) return use;
  for (const RateCharge& part : rate->charges) {
    const std::string& unit = part.unit(policy.currency);
    auto same = std::ranges::find(use, unit, &DayUse::unit);
    if (same == use.end()) same = use.insert(same, {today, terms.payer, unit, terms.payer_class});
    const auto known = amount_of(part, charge, policy);
    const auto least =
        known ? known : amount_of(part, charge_for(job.least(), policy, payer), policy);
    same->amount.parts += least.value_or(Cost()).parts * request.tasks;
    if (!known) same->amount = std::max(same->amount, kNextToNothing);
  }
  return use;
}

}  // namespace jobmeter
