#include "reconciler/billing/invoice_annex.h"

#include <algorithm>
#include <set>

namespace jobmeter {

void MemberUse::add(const Charge& charge, const Policy& policy) {
  runs += charge.quantities.runs;
  for (const auto& [sum, measure] : {std::pair(&core_s, kCoreHour), {&gpu_s, kGpuHour}}) {
    if (charge.terms.knows(measure)) *sum = sum->value_or(0) + charge.quantities.counts[measure];
  }
  for (const auto& [unit, amount] : amounts_of(charge, policy))
    amounts[std::string(unit)] += amount;
}

std::vector<GrantRest> grants_left_after(const std::string& month, const std::string& payer,
                                         const Ledger& ledger, const Policy& policy) {
  const std::string last_day = last_day_of_month(month);
  std::set<std::string> units;
  for (const Grant* grant : policy.grants_open_to(payer, last_day)) units.insert(grant->unit);
  std::vector<GrantRest> rests;
  for (const std::string& unit : units) {
    const bool is_paid_for =
        is_invoiced(unit, policy.payers.class_on(payer, last_day), month, policy);
    for (const Allocation* one : ledger.allocations_open_to(payer, unit, last_day)) {
      const std::string& until = one->until(last_day);
      if (one->from > last_day || !is_by(month, until)) continue;
      const Counted counted = counted_for(payer, *one, is_by(last_day, until) ? last_day : until);
      // What is invoiced beyond a grant is not owed a second time.
      const Cost left = is_paid_for ? std::max(counted.left(), Cost()) : counted.left();
      rests.push_back({one->grant->id, one->from, until, unit, left});
    }
  }
  return rests;
}

}  // namespace jobmeter
