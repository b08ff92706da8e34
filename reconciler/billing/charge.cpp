#include "reconciler/billing/charge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reconciler/billing/items.h"
#include "reconciler/model/hosts.h"
#include "reconciler/model/run.h"

namespace jobmeter {
namespace {

// Ten million cores for a hundred days. A count above it is not believed, so sums cannot overflow.
constexpr std::int64_t kLargestCount = 100'000'000'000'000;

template <typename Number>
void set_count(Charge& charge, Measure measure, std::optional<Number> count) {
  if (count && *count >= 0 && *count <= kLargestCount) {
    charge.quantities.counts[measure] = static_cast<std::int64_t>(*count);
  } else {
    charge.terms.flags |= 1U << measure;
  }
}

// A node of unknown size counts with the cores that the run held there, which is a lower bound.
std::optional<__int128> whole_node_core_s(const BillableRun& run, const Policy& policy,
                                          Terms& terms) {
  terms.flags |= kWholeNode;
  __int128 given = 0;
  __int128 all = 0;
  bool all_listed = !run.hosts.empty();
  bool all_known = true;
  for (const HostCores& node : hosts_in(run.hosts)) {
    auto size = policy.node_sizes.listed_cores(node.host, run);
    all_listed = all_listed && size;
    if (!size) size = policy.node_sizes.recorded_cores(node.host, run);
    all_known = all_known && size;
    given += node.cores;
    all += std::clamp(size.value_or(0), node.cores, std::max(node.cores, kMostCores));
  }
  if (!all_listed && run.whole_node_cores > 0) {
    if (given == 0) given = run.core_count.value_or(0);  // Its nodes are not named.
    all = std::max<__int128>(*run.whole_node_cores, given);
  } else if (!all_known) {
    terms.flags |= kNodeSizeUnknown;
  }
  if (given == 0) terms.flags |= kNodeSizeUnknown;
  if (given == 0 || !run.core_s) return run.core_s;
  return *run.core_s * all / given;  // Not walltime x all, as nodes may have been released early.
}

std::uint32_t unpaid_whole_node_flags(const BillableRun& run, const Policy& policy) {
  Terms if_paid;
  whole_node_core_s(run, policy, if_paid);
  return kUnpaidWholeNode | (if_paid.has(kNodeSizeUnknown) ? kUnpaidNodeSizeUnknown : 0U);
}

// A count that may hold another job's work is no surer than an estimate, and is billed like one.
void withhold_other_work(Terms& terms, const BillableRun& run, const Rate& rate) {
  if (rate.bill_estimates || terms.status >= ChargeStatus::kUnfinished) return;
  if (rate.uses(kCpuHour) && run.cput_source == Evidence::kPartial &&
      run.cput_s > run.valid_logged_cput_s) {
    terms.flags |= kCpuAwaitsAcceptance;
  }
  if (rate.uses(kKwh) && run.energy_source == Evidence::kPartial)
    terms.flags |= kEnergyAwaitsAcceptance;
}

void set_cpu_count(Charge& charge, const BillableRun& run, const Rate* rate) {
  const bool bills_estimates = rate != nullptr && rate->bill_estimates;
  if (run.cput_source == Evidence::kEstimated && !bills_estimates)
    charge.terms.flags |= kEstimateNotBilled;
  if (!charge.terms.bills_logged_cpu_only()) {
    set_count(charge, kCpuHour, run.cput_s);
    return;
  }
  set_count(charge, kCpuHour, run.valid_logged_cput_s);
  charge.quantities.unbilled_estimate_s = std::clamp<std::int64_t>(
      run.cput_s.value_or(0) - charge.quantities.counts[kCpuHour], 0, kLargestCount);
}

// A run pays nothing in a reservation that is charged whole, unless its own formula speaks of
// reservations. A job that is only asked for may name one that has not begun, and so is not known.
bool is_paid_by_reservation(const BillableRun& run, const Rate* rate, const Policy& policy) {
  if (run.reservation.empty() || (rate != nullptr && rate->names("reservation"))) return false;
  if (!charges_reservations_whole(policy.rates, run.cluster, run.start_time)) return false;
  return run.run_key.empty() ||
         std::ranges::any_of(policy.reservations.named(run.cluster, run.reservation,
                                                       {run.start_time, run.end_time}),
                             &Reservation::has_payer);
}

ChargeStatus status_of(const BillableRun& run, const Rate* rate, bool accepted, bool waived,
                       const Policy& policy) {
  if (waived) return ChargeStatus::kWaived;
  if ((accepted || !run.is_in_doubt()) && is_paid_by_reservation(run, rate, policy))
    return ChargeStatus::kReserved;
  if (rate == nullptr) return ChargeStatus::kUnpriced;
  if (!run.finished && !rate->bill_unfinished) return ChargeStatus::kUnfinished;
  return run.is_in_doubt() && !accepted ? ChargeStatus::kHeld : ChargeStatus::kBilled;
}

Payers::Choice payer_for(const BillableRun& run, const Decision* acceptance, const Policy& policy) {
  if (const Decision* moved = decision_on(run, DecisionKind::kReassign, policy))
    return {moved->payer};
  if (acceptance != nullptr && !acceptance->payer.empty()) return {acceptance->payer};
  return policy.payers.payer_of(run);
}

}  // namespace

void work_out_formulas(Charge& charge, const Rate& rate, const FormulaInput& input) {
  Terms& terms = charge.terms;
  std::size_t failed = 0;
  for (const RateCharge& part : rate.charges) {
    if (part.measure) continue;
    const auto [amount, fault] = part.formula.evaluate(input);
    charge.quantities.results.at(part.slot) = amount.value_or(Cost());
    if (amount) continue;
    terms.flags |= kFirstFormulaFailed << part.slot;
    terms.faults += fmt::format("{}{}: {}", failed++ == 0 ? "" : "; ", part.formula.unit(), fault);
  }
  if (failed == rate.charges.size()) terms.status = ChargeStatus::kUnpriced;
}

const Decision* decision_on(const BillableRun& run, DecisionKind kind, const Policy& policy) {
  if (policy.decided_runs.empty()) return nullptr;
  const Decision* latest = nullptr;
  auto [entry, end] = policy.decided_runs.equal_range(job_number(job_id_in(run.run_key)));
  for (; entry != end; ++entry) {
    const DecidedRun& decided = entry->second;
    const Decision& decision = policy.decisions.at(decided.decision_id);
    // A decision follows a run whose start is corrected, but trust does not pass to another record.
    const bool same_run =
        decided.run_key == run.run_key ||
        (kind != DecisionKind::kAccept && decided.cluster == run.cluster &&
         run.start_time < decided.middle_time && decided.middle_time < run.end_time);
    if (same_run && decision.kind == kind && !decision.revoked) latest = &decision;
  }
  return latest;
}

std::optional<std::int64_t> core_s_occupied_by(const BillableRun& run, const Policy& policy) {
  if (!run.exclusive) return run.core_s;
  Terms unused;
  const auto core_s = whole_node_core_s(run, policy, unused);
  if (!core_s || *core_s > kLargestCount) return run.core_s;
  return static_cast<std::int64_t>(*core_s);
}

Quantities& Quantities::operator+=(const Quantities& other) {
  runs += other.runs;
  for (const Measure measure : kMeasures)
    counts[measure] = checked_sum(counts[measure], other.counts[measure]);
  unbilled_estimate_s = checked_sum(unbilled_estimate_s, other.unbilled_estimate_s);
  for (std::size_t slot = 0; slot < kMostFormulas; ++slot) results[slot] += other.results[slot];
  return *this;
}

Charge charge_for(const BillableRun& run, const Policy& policy,
                  std::optional<std::string_view> payer) {
  const Rate* rate = rate_for(policy.rates, run.cluster, run.queue, run.start_time);
  const Decision* acceptance = decision_on(run, DecisionKind::kAccept, policy);
  const Decision* waiver = decision_on(run, DecisionKind::kWaive, policy);
  const bool all_waived = waiver != nullptr && !waiver->percent;
  const Payers::Choice choice = payer ? Payers::Choice{*payer} : payer_for(run, acceptance, policy);
  Charge charge{.terms = {.payer = std::string(choice.payer),
                          .rate_id = rate != nullptr ? rate->id : 0,
                          .waiver_id = waiver != nullptr ? waiver->id : 0,
                          .status = status_of(run, rate, acceptance != nullptr, all_waived, policy),
                          .cput_source = run.cput_source,
                          .energy_source = run.energy_source,
                          .flags = choice.not_member ? kNotMember : 0U},
                .quantities = {.runs = 1}};
  if (!policy.site.billing.covers(run.end_time)) charge.terms.flags |= kBeforeBilling;
  if (run.has_other_work) charge.terms.flags |= kMayBeTooHigh;
  if (run.has_other_work && acceptance == nullptr && rate != nullptr)
    withhold_other_work(charge.terms, run, *rate);

  if (rate != nullptr && rate->uses(kCoreHour) && (run.exclusive || rate->whole_node)) {
    set_count(charge, kCoreHour, whole_node_core_s(run, policy, charge.terms));
  } else {
    set_count(charge, kCoreHour, run.core_s);
    if (run.exclusive) charge.terms.flags |= unpaid_whole_node_flags(run, policy);
  }
  set_cpu_count(charge, run, rate);
  set_count(charge, kGpuHour, run.gpu_s);
  const auto joules = charge.terms.has(kEnergyAwaitsAcceptance) ? std::nullopt : run.energy_j;
  set_count(charge, kKwh, joules ? std::optional(std::round(*joules)) : std::nullopt);
  if (charge.terms.status == ChargeStatus::kBilled && rate != nullptr && rate->has_formula()) {
    charge.terms.payer_class =
        policy.payers.detail(RuleKind::kClass, charge.terms.payer, run.start_time);
    work_out_formulas(charge, *rate, formula_input(run, charge, policy));
  }
  return charge;
}

FormulaInput formula_input(const BillableRun& run, const Charge& charge, const Policy& policy) {
  FormulaInput input{
      .run = run, .payer_class = charge.terms.payer_class, .pseudonyms = &policy.payers};
  for (const Measure measure : kMeasures) {
    if (charge.terms.knows(measure)) input.counts[measure] = charge.quantities.counts[measure];
  }
  const Rate* rate = policy.rate(charge.terms.rate_id);
  if (rate != nullptr && rate->uses_node_class) {
    input.node_class = run.node_class ? run.node_class : policy.node_sizes.class_of(run);
  }
  return input;
}

const Rate* billed_rate(const Terms& terms, const Policy& policy) {
  return terms.status == ChargeStatus::kBilled ? policy.rate(terms.rate_id) : nullptr;
}

std::optional<Percent> waived_part(const Terms& terms, const Policy& policy) {
  return terms.waiver_id == 0 ? std::nullopt : policy.decisions.at(terms.waiver_id).percent;
}

std::optional<Cost> amount_of(const RateCharge& part, const Charge& charge, const Policy& policy) {
  if (!charge.terms.knows(part)) return std::nullopt;
  const Quantities& sums = charge.quantities;
  const Cost full = part.measure ? cost_of(*part.measure, sums.counts[*part.measure], part.price)
                                 : sums.results.at(part.slot);
  const auto waived = waived_part(charge.terms, policy);
  return waived ? waived->rest().of(full) : full;
}

std::map<std::string_view, Cost> amounts_of(const Charge& charge, const Policy& policy) {
  std::map<std::string_view, Cost> amounts;
  if (const Rate* rate = billed_rate(charge.terms, policy)) {
    for (const RateCharge& part : rate->charges) {
      if (const auto amount = amount_of(part, charge, policy))
        amounts[part.unit(policy.currency)] += *amount;
    }
  }
  return amounts;
}

std::map<std::string_view, Cost> amounts_due(const Charge& charge, const Policy& policy) {
  return charge.terms.is_on_invoice() ? amounts_of(charge, policy)
                                      : std::map<std::string_view, Cost>();
}

std::optional<Cost> amount_in(std::string_view unit, const Charge& charge, const Policy& policy) {
  const auto amounts = amounts_of(charge, policy);
  const auto found = amounts.find(unit);
  return found == amounts.end() ? std::nullopt : std::optional(found->second);
}

bool is_partly_unpriced(const Terms& terms, const Policy& policy) {
  const Rate* rate = billed_rate(terms, policy);
  if (rate == nullptr) return false;
  return terms.has(kNodeSizeUnknown) ||
         std::ranges::any_of(rate->charges,
                             [&](const RateCharge& part) { return !terms.knows(part); });
}

bool bills_alike(const Charge& one, const Charge& other, const Policy& policy) {
  if (one == other) return true;
  const auto owed = [&](const Charge& charge) {
    std::map<std::pair<std::string_view, std::optional<Measure>>, Cost> parts;
    if (const Rate* rate = billed_rate(charge.terms, policy)) {
      for (const RateCharge& part : rate->charges) {
        const Cost amount = amount_of(part, charge, policy).value_or(Cost());
        if (amount != Cost()) parts[{part.unit(policy.currency), part.measure}] = amount;
      }
    }
    return parts;
  };
  return one.terms.payer == other.terms.payer && one.terms.status == other.terms.status &&
         one.terms.payer_class == other.terms.payer_class && owed(one) == owed(other);
}

std::string flag_names(const Terms& terms) {
  std::vector<const char*> names;
  if (terms.has(kNotMember)) names.push_back("not_member");
  if (terms.has(kWholeNode)) names.push_back("whole_node");
  if (terms.has(kNodeSizeUnknown)) names.push_back("node_size_unknown");
  if (terms.has(kEstimateNotBilled)) names.push_back("estimate_not_billed");
  if (terms.awaits_acceptance()) names.push_back("other_work_not_billed");
  return fmt::format("{}", fmt::join(names, ","));
}

}  // namespace jobmeter
