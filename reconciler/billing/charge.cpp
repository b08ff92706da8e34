#include "reconciler/billing/charge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reconciler/model/hosts.h"
#include "reconciler/model/run.h"

namespace jobmeter {
namespace {

// Ten million cores for a hundred days. A count above it is not believed, so sums cannot overflow.
constexpr std::int64_t kLargestCount = 100'000'000'000'000;

const Decision* decision_on(const BillableRun& run, DecisionKind kind, const Policy& policy) {
  if (policy.decided_runs.empty()) return nullptr;
  const Decision* latest = nullptr;
  auto [entry, end] = policy.decided_runs.equal_range(job_number(job_id_in(run.run_key)));
  for (; entry != end; ++entry) {
    const DecidedRun& decided = entry->second;
    const Decision& decision = policy.decisions.at(decided.decision_id);
    // A waiver follows a run whose start is corrected. Trust does not pass to another record.
    const bool same_run =
        decided.run_key == run.run_key ||
        (kind == DecisionKind::kWaive && decided.cluster == run.cluster &&
         run.start_time < decided.middle_time && decided.middle_time < run.end_time);
    if (same_run && decision.kind == kind && !decision.revoked) latest = &decision;
  }
  return latest;
}

template <typename Number>
void set_count(Charge& charge, Item item, std::optional<Number> count) {
  if (count && *count >= 0 && *count <= kLargestCount) {
    charge.quantities.counts[item] = static_cast<std::int64_t>(*count);
  } else {
    charge.terms.flags |= 1U << item;
  }
}

// A node of unknown size counts with the cores that the run held there, which is a lower bound.
std::optional<__int128> whole_node_core_s(const BillableRun& run, const Policy& policy,
                                          Terms& terms) {
  terms.flags |= kWholeNode;
  __int128 held = 0;
  __int128 all = 0;
  bool all_listed = !run.hosts.empty();
  bool all_known = true;
  for (const HostCores& node : hosts_in(run.hosts)) {
    auto size = policy.node_sizes.listed_cores(node.host, run);
    all_listed = all_listed && size;
    if (!size) size = policy.node_sizes.recorded_cores(node.host, run);
    all_known = all_known && size;
    held += node.cores;
    all += std::clamp(size.value_or(0), node.cores, std::max(node.cores, kMostCores));
  }
  if (!all_listed && run.whole_node_cores > 0) {
    all = std::max<__int128>(*run.whole_node_cores, held);
  } else if (!all_known) {
    terms.flags |= kNodeSizeUnknown;
  }
  if (held == 0) terms.flags |= kNodeSizeUnknown;
  if (held == 0 || !run.core_s) return run.core_s;
  return *run.core_s * all / held;  // Not walltime x all, as nodes may have been released early.
}

void set_cpu_count(Charge& charge, const BillableRun& run, const Rate* rate) {
  const bool bills_estimates = rate != nullptr && rate->bill_estimates;
  if (run.cput_source != Evidence::kEstimated || bills_estimates) {
    set_count(charge, kCpuHour, run.cput_s);
    return;
  }
  set_count(charge, kCpuHour, run.valid_logged_cput_s);
  charge.terms.flags |= kEstimateNotBilled;
  charge.quantities.unbilled_estimate_s = std::clamp<std::int64_t>(
      run.cput_s.value_or(0) - charge.quantities.counts[kCpuHour], 0, kLargestCount);
}

ChargeStatus status_of(const BillableRun& run, const Rate* rate, bool accepted, bool waived) {
  if (waived) return ChargeStatus::kWaived;
  if (rate == nullptr) return ChargeStatus::kUnpriced;
  if (!run.finished && !rate->bill_unfinished) return ChargeStatus::kUnfinished;
  return run.suspect && !accepted ? ChargeStatus::kHeld : ChargeStatus::kBilled;
}

}  // namespace

const Rate* Policy::rate(std::int64_t id) const {
  const auto found = std::ranges::lower_bound(rates, id, {}, &Rate::id);
  return found != rates.end() && found->id == id ? &*found : nullptr;
}

bool Policy::has_whole_node_rate() const {
  return std::ranges::any_of(rates, [](const Rate& one) { return one.whole_node && !one.removed; });
}

Quantities& Quantities::operator+=(const Quantities& other) {
  runs += other.runs;
  for (const Item item : kItems) counts[item] = checked_sum(counts[item], other.counts[item]);
  unbilled_estimate_s = checked_sum(unbilled_estimate_s, other.unbilled_estimate_s);
  return *this;
}

Charge charge_for(const BillableRun& run, const Policy& policy) {
  const Rate* rate = rate_for(policy.rates, run.cluster, run.queue, run.start_time);
  const Decision* acceptance = decision_on(run, DecisionKind::kAccept, policy);
  const Decision* waiver = decision_on(run, DecisionKind::kWaive, policy);
  const Payers::Choice choice = acceptance != nullptr && !acceptance->payer.empty()
                                    ? Payers::Choice{acceptance->payer}
                                    : policy.payers.payer_of(run);
  Charge charge{.terms = {.payer = std::string(choice.payer),
                          .rate_id = rate != nullptr ? rate->id : 0,
                          .waiver_id = waiver != nullptr ? waiver->id : 0,
                          .status = status_of(run, rate, acceptance != nullptr, waiver != nullptr),
                          .cput_source = run.cput_source,
                          .energy_source = run.energy_source,
                          .flags = choice.not_member ? kNotMember : 0U},
                .quantities = {.runs = 1}};

  if (rate != nullptr && rate->prices[kCoreHour] && (run.exclusive || rate->whole_node)) {
    set_count(charge, kCoreHour, whole_node_core_s(run, policy, charge.terms));
  } else {
    set_count(charge, kCoreHour, run.core_s);
  }
  set_cpu_count(charge, run, rate);
  set_count(charge, kGpuHour, run.gpu_s);
  set_count(charge, kKwh, run.energy_j ? std::optional(std::round(*run.energy_j)) : std::nullopt);
  return charge;
}

std::optional<Price> price_in(const Terms& terms, Item item, const Policy& policy) {
  const Rate* rate = terms.status == ChargeStatus::kBilled ? policy.rate(terms.rate_id) : nullptr;
  return rate != nullptr ? rate->prices[item] : std::nullopt;
}

std::optional<Cost> cost_of(const Charge& charge, const Policy& policy) {
  std::optional<Cost> total;
  for (const Item item : kItems) {
    const auto price = price_in(charge.terms, item, policy);
    if (!price || !charge.terms.knows(item)) continue;
    if (!total) total.emplace();
    *total += cost_of(item, charge.quantities.counts[item], *price);
  }
  return total;
}

bool is_partly_unpriced(const Terms& terms, const Policy& policy) {
  return std::ranges::any_of(kItems, [&](Item item) {
    const bool lacking = !terms.knows(item) || (item == kCoreHour && terms.has(kNodeSizeUnknown));
    return lacking && price_in(terms, item, policy);
  });
}

bool bills_alike(const Charge& one, const Charge& other, const Policy& policy) {
  const auto cost = [&](const Charge& charge, Item item) {
    return cost_of(item, charge.quantities.counts[item],
                   price_in(charge.terms, item, policy).value_or(Price()));
  };
  return one.terms.payer == other.terms.payer && one.terms.status == other.terms.status &&
         std::ranges::all_of(kItems,
                             [&](Item item) { return cost(one, item) == cost(other, item); });
}

std::string flag_names(const Terms& terms) {
  std::vector<const char*> names;
  if (terms.has(kNotMember)) names.push_back("not_member");
  if (terms.has(kWholeNode)) names.push_back("whole_node");
  if (terms.has(kNodeSizeUnknown)) names.push_back("node_size_unknown");
  if (terms.has(kEstimateNotBilled)) names.push_back("estimate_not_billed");
  return fmt::format("{}", fmt::join(names, ","));
}

}  // namespace jobmeter
