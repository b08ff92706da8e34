#include "reconciler/billing/renewal.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {
namespace {

// 29 February gives 1 March.
std::string a_year_later(const std::string& date) {
  return date_of_day(day_number(months_later(date, 12) + date.substr(7)));
}

// The payer's other grants in the same unit that recur alike, and that no transfer gave.
std::vector<const Grant*> grants_like(const Grant& grant, const Policy& policy) {
  std::vector<const Grant*> others = policy.grants_of(grant.payer);
  std::erase_if(others, [&](const Grant* other) {
    return other == &grant || other->unit != grant.unit || other->recurrence != grant.recurrence ||
           other->transfer_id;
  });
  return others;
}

bool lasts_over_a_year(const Grant& grant) {
  return !grant.recurs() && is_by(a_year_later(grant.validity.from), grant.validity.until);
}

std::string reason_against(const Grant& grant, const Validity& next, const Policy& policy) {
  if (grant.transfer_id) return "a transfer gave it";
  const auto& [from, until, times] = grant.validity;
  if (lasts_over_a_year(grant)) return "it lasts longer than a year";
  for (const Grant* other : grants_like(grant, policy)) {
    const Validity& its = other->validity;
    if (its.from < from && until <= its.until && !lasts_over_a_year(*other))
      return fmt::format("it is a supplement to grant {}", other->id);
    if (its.from > until && its.from <= next.until && is_by(next.from, its.until))
      return fmt::format("grant {} follows it already", other->id);
  }
  return "";
}

}  // namespace

std::vector<Renewal> renewals_of(const std::vector<const Grant*>& grants,
                                 const std::string& first_month, Price factor, const Policy& policy,
                                 const Calendar& calendar) {
  const Validity year{first_month + "-01", last_day_of_month(months_later(first_month, 11))};
  std::vector<Renewal> renewals;
  for (const Grant* grant : grants) {
    const Validity& old = grant->validity;
    if (!year.covers_day(old.until)) continue;
    // A project that joined during the year goes on without a gap.
    const bool joined =
        old.until == year.until &&
        std::ranges::none_of(grants_like(*grant, policy), [&](const Grant* other) {
          return other->validity.from < old.from && year.covers_day(other->validity.until);
        });
    const std::string after = day_after(old.until);
    GrantTerms terms = static_cast<const GrantTerms&>(*grant);
    terms.validity = validity_of(calendar, joined ? after : std::max(after, a_year_later(old.from)),
                                 day_before(a_year_later(after)));
    terms.used_before = {};
    terms.note = fmt::format("renews grant {}", grant->id);
    const auto amount = parse_amount(format_amount(cost_of(grant->amount, factor), 6));
    terms.amount = amount.value_or(Cost());
    renewals.push_back({grant, terms,
                        amount ? reason_against(*grant, terms.validity, policy)
                               : "it would come to a trillion or more"});
  }
  return renewals;
}

}  // namespace jobmeter
