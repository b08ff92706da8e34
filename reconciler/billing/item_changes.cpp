#include "reconciler/billing/item_changes.h"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

namespace jobmeter {
namespace {

struct PayersDay {
  std::vector<const ItemCharge*> billed;
  std::vector<const ItemCharge*> now;
};

// By status, class and unit. An empty unit stands for a part that is there, and costs nothing.
auto owed_for_items(const std::vector<const ItemCharge*>& charges, const Policy& policy) {
  std::map<std::tuple<ChargeStatus, std::string_view, std::string_view>, Cost> owed;
  for (const ItemCharge* one : charges) {
    const Terms& terms = one->charge.terms;
    owed.try_emplace({terms.status, "", ""});
    for (const auto& [unit, amount] : amounts_of(one->charge, policy)) {
      if (amount != Cost()) owed[{terms.status, terms.payer_class, unit}] += amount;
    }
  }
  return owed;
}

std::map<std::string_view, PayersDay> payers_that_differ(std::span<const ItemCharge> billed,
                                                         std::span<const ItemCharge> now,
                                                         const Policy& policy) {
  std::map<std::string_view, PayersDay> days;
  for (const ItemCharge& one : billed) days[one.payer()].billed.push_back(&one);
  for (const ItemCharge& one : now) {
    if (one.charge.terms.is_on_invoice()) days[one.payer()].now.push_back(&one);
  }
  std::erase_if(days, [&](const auto& one) {
    return owed_for_items(one.second.billed, policy) == owed_for_items(one.second.now, policy);
  });
  return days;
}

// What was used, whoever pays for it.
template <typename Charges>
auto use_behind(const Charges& charges) {
  ItemSums all;
  for (const auto& one : charges) all += std::invoke(&ItemCharge::sums, one);
  return std::tuple(all.used_bytes, all.quantity, all.uses, all.core_s, all.idle_core_s);
}

// Without a rate, a reservation or a day that is carried has no charge at all.
const char* cause_of_coming_or_going(const PayersDay& day, const Policy& policy) {
  const bool is_gone = day.now.empty();
  const ItemCharge& one = *(is_gone ? day.billed : day.now).front();
  const Rate* rate = policy.rate(one.charge.terms.rate_id);
  if (is_gone) return rate != nullptr && rate->removed ? "rate" : "removed_record";
  return rate != nullptr && rate->is_since_closing && one.sums.read_days + one.sums.uses == 0
             ? "rate"
             : "late_record";
}

// `all_use_is_the_same` is of all the day's payers together.
const char* cause_of_item_change(const PayersDay& day, bool all_use_is_the_same,
                                 const Policy& policy) {
  const bool own_use_is_the_same = use_behind(day.billed) == use_behind(day.now);
  if (all_use_is_the_same && !own_use_is_the_same) return "rule";
  if (day.billed.empty() || day.now.empty()) return cause_of_coming_or_going(day, policy);
  const auto differ = [&]<typename T>(T Terms::*field) {
    const auto values = [&](const std::vector<const ItemCharge*>& charges) {
      std::set<T> all;
      for (const ItemCharge* one : charges) all.insert(one->charge.terms.*field);
      return all;
    };
    return values(day.billed) != values(day.now);
  };
  if (differ(&Terms::waiver_id)) return "decision";
  if (differ(&Terms::rate_id)) return "rate";
  return own_use_is_the_same && differ(&Terms::payer_class) ? "rule" : "late_record";
}

}  // namespace

bool items_bill_alike(std::span<const ItemCharge> billed, std::span<const ItemCharge> now,
                      const Policy& policy) {
  return payers_that_differ(billed, now, policy).empty();
}

void add_item_changes(ClosedAccounts& accounts, std::span<const ItemCharge> billed,
                      std::span<const ItemCharge> now, const Policy& policy) {
  const bool use_is_the_same =
      !billed.empty() && !now.empty() && use_behind(billed) == use_behind(now);
  for (const auto& [payer, day] : payers_that_differ(billed, now, policy)) {
    const ItemCharge& any = *(day.now.empty() ? day.billed : day.now).front();
    ClosedAccount& account = accounts[{month_of(any.date), any.payer()}];
    account.month = month_of(any.date);
    account.payer = payer;
    ++account.changes;
    AdjustmentPart& part = account.parts[cause_of_item_change(day, use_is_the_same, policy)];
    ++part.item_days[any.item];
    for (const ItemCharge* one : day.billed) part.add_use(any.date, one->charge, true, policy);
    for (const ItemCharge* one : day.now) {
      part.add_use(any.date, one->charge, false, policy);
      account.rebilled_items.push_back(*one);
    }
  }
}

}  // namespace jobmeter
