#include "reconciler/billing/causes.h"

#include <algorithm>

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
  if ((was.status == ChargeStatus::kHeld) != (is.status == ChargeStatus::kHeld)) return "decision";
  if (was.has(kMayBeTooHigh) && is.has(kMayBeTooHigh) &&
      was.awaits_acceptance() != is.awaits_acceptance())
    return "decision";
  if (was.status == is.status && was.payer_class != is.payer_class) return "rule";
  PerItem<std::int64_t> counts = before->quantities.counts;
  if (was.has(kWholeNode) && is.has(kWholeNode))
    counts[kCoreHour] = after->quantities.counts[kCoreHour];
  const Rate* rate = policy.rate(is.rate_id);
  const bool by_nodes =
      is.has(kWholeNode) || (rate != nullptr && (rate->uses_node_class || rate->uses_threads));
  return by_nodes && counts == after->quantities.counts ? "node_list" : "late_record";
}

void add_causes_of_settlement(ClosedAccount& account, const std::vector<InvoiceLine>& closed,
                              const Policy& policy) {
  Cost covered;
  std::set<std::int64_t> prices;
  for (const InvoiceLine& line : closed) {
    if (line.kind == LineKind::kCovered || line.kind == LineKind::kPrepaid)
      covered += line.quantity.value_or(Cost());
    if (line.price_id) prices.insert(*line.price_id);
  }
  for (const auto& [source, amount] : account.settlement.covered) covered -= amount;
  const bool price_removed =
      std::ranges::any_of(prices, [&](std::int64_t id) { return policy.price(id)->removed; });
  // Changed runs move what is covered and priced too, and are cause enough.
  if (account.changed_runs == 0 && covered != Cost()) account.causes.insert("grant");
  if (price_removed || account.causes.empty()) account.causes.insert("price");
}

}  // namespace jobmeter
