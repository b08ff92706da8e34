#include "reconciler/billing/causes.h"

#include <algorithm>

#include "reconciler/billing/usage_lines.h"
#include "reconciler/model/run.h"

namespace jobmeter {
namespace {

// Whether a decision, standing or revoked, has named a payer for the run.
bool had_payer_decided(std::string_view run_key, const Policy& policy) {
  const auto [first, last] = policy.decided_runs.equal_range(job_number(job_id_in(run_key)));
  return std::any_of(first, last, [&](const auto& entry) {
    return entry.second.run_key == run_key &&
           !policy.decisions.at(entry.second.decision_id).payer.empty();
  });
}

Cost covered_in(const Settlement& settlement) {
  Cost covered;
  for (const auto& [source, amount] : settlement.covered) covered += amount;
  return covered;
}

}  // namespace

const char* cause_of_change(std::string_view run_key, const std::optional<Charge>& before,
                            const std::optional<Charge>& after, const Policy& policy) {
  if (!before) return "late_record";
  if (!after) return "removed_record";
  const Terms& was = before->terms;
  const Terms& is = after->terms;
  if (was.payer != is.payer) return had_payer_decided(run_key, policy) ? "decision" : "rule";
  if (was.waiver_id != is.waiver_id) return "decision";
  if (was.rate_id != is.rate_id) return "rate";
  if ((was.status == ChargeStatus::kReserved) != (is.status == ChargeStatus::kReserved))
    return "reservation";
  if ((was.status == ChargeStatus::kHeld) != (is.status == ChargeStatus::kHeld)) return "decision";
  if (was.has(kMayBeTooHigh) && is.has(kMayBeTooHigh) &&
      was.awaits_acceptance() != is.awaits_acceptance())
    return "decision";
  if (was.status == is.status && was.payer_class != is.payer_class) return "rule";
  PerMeasure<std::int64_t> counts = before->quantities.counts;
  if (was.has(kWholeNode) && is.has(kWholeNode))
    counts[kCoreHour] = after->quantities.counts[kCoreHour];
  const Rate* rate = policy.rate(is.rate_id);
  const bool by_nodes =
      is.has(kWholeNode) || (rate != nullptr && (rate->uses_node_class || rate->uses_threads));
  return by_nodes && counts == after->quantities.counts ? "node_list" : "late_record";
}

void blame_settlement(ClosedAccount& account, const Settlement& before, const Settlement& after,
                      const std::string& cause, const Policy& policy) {
  const std::int64_t change = settled_minor(after, policy) - settled_minor(before, policy);
  if (change == 0) return;
  const auto own = account.parts.find(cause);
  const bool is_direct = cause == "grant" || cause == "price" || own != account.parts.end();
  const char* const knock_on = covered_in(before) != covered_in(after) ? "grant" : "price";
  account.parts[is_direct ? cause : knock_on].settled_minor += change;
}

void blame_baseline(ClosedAccount& account, const std::vector<InvoiceLine>& lines,
                    const Settlement& baseline, const Policy& policy) {
  Cost covered;
  for (const InvoiceLine& line : lines) {
    if (line.kind == LineKind::kCovered || line.kind == LineKind::kPrepaid)
      covered += line.quantity.value_or(Cost());
  }
  account.parts[covered != covered_in(baseline) ? "grant" : "price"].settled_minor +=
      settled_minor(baseline, policy) - account.settled_minor;
}

}  // namespace jobmeter
